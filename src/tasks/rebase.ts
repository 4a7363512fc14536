import type { Change, TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { clip, oneLine } from '../base/text.ts';
import { addCheckout, OWN_CHECKOUT, removeCheckout } from '../system/checkout.ts';
import { git, resolveCommit, splitFields, tryGit } from '../system/git.ts';
import type { Runtime } from '../system/runtime.ts';
import { OUR_IDENTITY, snapshotTree } from '../system/snapshot.ts';
import { checkoutOf } from './change.ts';

/** The commit at the tip of the branch that the task lands on. */
export async function branchTip({ repoPath, branch }: Pick<TaskRecord, 'repoPath' | 'branch'>): Promise<string> {
  const tip = branch && (await resolveCommit(repoPath, `refs/heads/${branch}`));
  if (tip) return tip;
  throw new TriangleError('branch_missing', `The branch ${branch} does not exist in ${repoPath}. Create it again.`);
}

/** The change replayed on `tip`, in a checkout of our own. Where there are conflicts, the tree has their markers. */
export async function replay({ paths }: Runtime, task: TaskRecord, change: Change, tip: string) {
  const folder = checkoutOf(paths, task.id, 'rebase');
  await addCheckout(task.repoPath, folder, tip);
  try {
    const args = [...OWN_CHECKOUT, '-c', 'rerere.enabled=false', 'cherry-pick', '--no-commit', change.commit];
    const picked = await tryGit(folder, args, { env: OUR_IDENTITY });
    if (picked.exitCode === 0) return { tree: await git(folder, ['write-tree']), conflicts: [] };
    const conflicts = splitFields(await git(folder, ['diff', '--name-only', '-z', '--diff-filter=U']));
    if (conflicts.length > 0) return { tree: await snapshotTree(folder), conflicts };
    throw new TriangleError('git_failed', `The change could not be rebased: ${clip(oneLine(picked.stderr), 500)}`);
  } finally {
    await removeCheckout(folder);
  }
}

/** Those of `paths` that still hold a conflict marker in `commit`. */
export async function stillConflicted(repoPath: string, commit: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const args = ['--literal-pathspecs', 'grep', '-l', '-z', '-E', '^(<{7}|>{7}) ', commit, '--', ...paths];
  return splitFields((await tryGit(repoPath, args)).stdout).map((found) => found.slice(commit.length + 1));
}

export function listPaths(paths: readonly string[]): string {
  return clip(paths.slice(0, 8).join(', '), 600) + (paths.length > 8 ? ` and ${paths.length - 8} more` : '');
}
