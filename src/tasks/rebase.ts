import type { TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import type { Claim } from '../scheduler/supervise.ts';
import { resolveCommit, splitFields, tryGit } from '../system/git.ts';
import { commitTree } from '../system/snapshot.ts';
import { followBranch } from '../workspaces/mirror.ts';
import { replayCommit } from '../workspaces/replay.ts';
import { checkoutOf } from './change.ts';

/** The commit at the tip of the branch that the task lands on. */
export async function branchTip({ repoPath, remote, branch }: TaskRecord): Promise<string> {
  if (remote && branch) await followBranch(repoPath, branch);
  const tip = branch && (await resolveCommit(repoPath, `refs/heads/${branch}`));
  if (tip) return tip;
  throw new TriangleError(
    'branch_missing',
    `The branch ${branch} does not exist in ${remote ?? repoPath}. Create it again.`,
  );
}

/** What `commit` changes, made on `onto`. Where there are conflicts, the tree has their markers. */
export function replay({ runtime, jobId }: Claim, { repoPath }: TaskRecord, commit: string, onto: string) {
  return replayCommit({ repoPath, folder: checkoutOf(runtime.paths, jobId, 'rebase') }, commit, onto);
}

/** As `replay`, for the edit from one tree to another. */
export async function replayEdit(claim: Claim, task: TaskRecord, edit: { from: string; to: string }, onto: string) {
  const before = await commitTree(task.repoPath, edit.from, undefined, 'From\n');
  return replay(claim, task, await commitTree(task.repoPath, edit.to, before, 'To\n'), onto);
}

/** Those of `paths` that still hold a conflict marker in `commit`. */
export async function stillConflicted(repoPath: string, commit: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const args = ['--literal-pathspecs', 'grep', '-l', '-z', '-E', '^(<{7}|>{7}) ', commit, '--', ...paths];
  return splitFields((await tryGit(repoPath, args)).stdout).map((found) => found.slice(commit.length + 1));
}
