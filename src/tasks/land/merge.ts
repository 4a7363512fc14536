import type { TaskRecord } from '../../../ledger/task.ts';
import { git, tryGit } from '../../system/git.ts';
import { recorded, type TaskPatch, withWarning } from '../machine.ts';
import { branchTip } from '../rebase.ts';
import { bringCheckoutForward } from './user-checkout.ts';

/** Moves the branch by compare-and-swap. Losing the race repeats the step. */
export async function moveBranch(task: TaskRecord, commit: string, parent: string): Promise<TaskPatch> {
  try {
    await git(task.repoPath, swap(task, 'land', parent, commit));
  } catch (error) {
    if ((await branchTip(task)) === parent) throw error;
    return {};
  }
  return finishMerge(task, commit);
}

/** The branch holds the commit. A checkout of that branch has to follow, or the landing is taken back. */
export async function finishMerge(task: TaskRecord, tip: string): Promise<TaskPatch> {
  const commit = recorded(task.landing?.commit, 'landing commit');
  const parent = recorded(task.landing?.parent, 'landing parent');
  const problem = await bringCheckoutForward(task, parent, commit, tip);
  if (problem && (await tryGit(task.repoPath, swap(task, 'take back', commit, parent))).exitCode === 0) {
    return { status: 'NEEDS_REVIEW', reason: 'conflict', detail: problem, landing: undefined };
  }
  return {
    status: 'LANDED',
    detail: `Landed on ${task.branch} as ${commit.slice(0, 12)}.`,
    ...withWarning(task, problem),
  };
}

function swap({ id, branch }: TaskRecord, verb: string, from: string, to: string): string[] {
  return ['update-ref', '-m', `dev-triangle: ${verb} ${id}`, `refs/heads/${branch}`, to, from];
}
