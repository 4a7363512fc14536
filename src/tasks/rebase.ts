import type { Change } from '../../ledger/attempt.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { resolveCommit, splitFields, tryGit } from '../system/git.ts';
import type { Runtime } from '../system/runtime.ts';
import { commitTree } from '../system/snapshot.ts';
import { followBranch } from '../workspaces/mirror.ts';
import { replayCommit } from '../workspaces/replay.ts';
import { checkoutOf } from './change.ts';

/** The commit at the tip of the branch that the task lands on. */
export async function branchTip({
  repoPath,
  remote,
  branch,
}: Pick<TaskRecord, 'repoPath' | 'remote' | 'branch'>): Promise<string> {
  if (remote && branch) await followBranch(repoPath, branch);
  const tip = branch && (await resolveCommit(repoPath, `refs/heads/${branch}`));
  if (tip) return tip;
  throw new TriangleError(
    'branch_missing',
    `The branch ${branch} does not exist in ${remote ?? repoPath}. Create it again.`,
  );
}

/** The change replayed on `tip`. Where there are conflicts, the tree has their markers. */
export function replay({ paths }: Runtime, { id, repoPath }: TaskRecord, change: Change, tip: string) {
  return replayCommit({ repoPath, folder: checkoutOf(paths, id, 'rebase') }, change.commit, tip);
}

/** As `replay`, for the edit from one tree to another. */
export async function replayEdit(
  { paths }: Runtime,
  task: TaskRecord,
  edit: { from: string; to: string },
  onto: string,
) {
  const { id, repoPath } = task;
  const commit = await commitTree(
    repoPath,
    edit.to,
    await commitTree(repoPath, edit.from, undefined, 'From\n'),
    'To\n',
  );
  return replayCommit({ repoPath, folder: checkoutOf(paths, id, 'rebase') }, commit, onto);
}

/** Those of `paths` that still hold a conflict marker in `commit`. */
export async function stillConflicted(repoPath: string, commit: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const args = ['--literal-pathspecs', 'grep', '-l', '-z', '-E', '^(<{7}|>{7}) ', commit, '--', ...paths];
  return splitFields((await tryGit(repoPath, args)).stdout).map((found) => found.slice(commit.length + 1));
}
