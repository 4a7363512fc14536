import type { PullRequest, TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { changeOf } from '../../core/rounds.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { git, tryGit } from '../../system/git.ts';
import { treeOf } from '../../system/git-queries.ts';
import { pushLargeFiles } from '../../workspaces/mirror.ts';
import { replayEdit } from '../rebase.ts';
import { fetchCommit, NETWORK_TIMEOUT_MS, pushRemoteOf, type Remote, remoteOf } from '../remote.ts';

/** The branch that a task's pull request is made from. */
export function headBranchOf({ id }: Pick<TaskRecord, 'id'>): string {
  return `dev-triangle/${id}`;
}

export async function requireRemote({
  repoPath,
  branch = '',
}: Pick<TaskRecord, 'repoPath' | 'branch'>): Promise<Remote> {
  const remote = await remoteOf(repoPath, branch);
  if (remote) return remote;
  throw new TriangleError(
    'no_remote',
    `${repoPath} has no remote to push to. Add one, or land it without a pull request.`,
  );
}

/** Where `git push` would send the task's branch. */
export async function headRemoteOf(task: TaskRecord): Promise<string> {
  return (await pushRemoteOf(task.repoPath, task.branch ?? '')) || (await requireRemote(task)).name;
}

/** The commit that the task's branch on the remote points at now, fetched. Undefined when there is no such branch. */
export async function remoteHead({ signal }: Claim, task: TaskRecord): Promise<string | undefined> {
  const name = await headRemoteOf(task);
  const urlOf = async (...flags: string[]) =>
    (await tryGit(task.repoPath, ['remote', 'get-url', ...flags, '--', name])).stdout.trim();
  const url = await urlOf('--push');
  // A remote may be pushed to at another address than it is fetched from.
  const remote = { name: url === (await urlOf()) ? name : url, url, branch: headBranchOf(task) };
  return fetchTip(task.repoPath, remote, signal);
}

/** Moves the branch from `from` and from nowhere else, so that nobody's commit is overwritten. */
export async function pushHead({ runtime, signal }: Claim, task: TaskRecord, from: string | undefined, to: string) {
  const ref = `refs/heads/${headBranchOf(task)}`;
  const flags = ['--quiet', '--no-follow-tags', `--force-with-lease=${ref}:${from ?? ''}`];
  const remote = await headRemoteOf(task);
  const args = ['push', ...flags, '--', remote, `${to}:${ref}`];
  if (task.remote) await pushLargeFiles(task.repoPath, remote, to, signal);
  await runtime.team?.requireLease();
  await git(task.repoPath, args, { timeoutMs: NETWORK_TIMEOUT_MS, signal });
}

/**
 * The task's unpushed edits on a head that somebody else has moved. The change stays the whole pull request, measured
 * from its base branch, so that the suite which judges it is still one that nobody in it could edit.
 */
export async function onNewHead(claim: Claim, task: TaskRecord, known: PullRequest, head: string) {
  const { repoPath } = task;
  const change = changeOf(task);
  const upstream = await fetchTip(repoPath, await requireRemote(task), claim.signal);
  const base = upstream ? await git(repoPath, ['merge-base', head, upstream]) : change.base;
  const followed = { ...known, head, tree: await treeOf(repoPath, head) };
  const replayed =
    change.tree === known.tree
      ? { tree: followed.tree, conflicts: [] }
      : await replayEdit(claim, task, { from: known.tree, to: change.tree }, head);
  return { ...replayed, base, followed };
}

async function fetchTip(repoPath: string, remote: Remote, signal: AbortSignal): Promise<string | undefined> {
  const ref = `refs/heads/${remote.branch}`;
  const listed = await git(repoPath, ['ls-remote', '--', remote.name, ref], { timeoutMs: NETWORK_TIMEOUT_MS, signal });
  const [tip] = listed.split('\n').flatMap((line) => (line.endsWith(`\t${ref}`) ? line.split('\t') : []));
  if (!tip || (await fetchCommit(repoPath, remote, tip, signal))) return tip;
  throw new TriangleError('git_failed', `${remote.branch} could not be fetched. Check the connection, and try again.`);
}
