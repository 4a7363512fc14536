import { isCheckOnly, type TaskRecord } from '../../ledger/task.ts';
import { attemptOf, resultOf } from './rounds.ts';
import { repairRequest } from './standing.ts';

/** `resume` repeats the step that had to stop. `repair` opens a new round. */
export type Retry = 'resume' | 'check' | 'review' | 'repair';

/** What a reply without words sets going, if anything. */
export function retryOf(task: TaskRecord): Retry | undefined {
  const { status, reason } = task;
  const { worker } = attemptOf(task);
  if (status === 'NEEDS_INPUT') return isAsking(task) ? undefined : 'resume';
  if (reason === 'no_verdict') return 'review';
  // A suite that is committed later reaches only a change that can move onto the branch.
  if (reason === 'no_checks') return canCatchUp(task) ? 'check' : undefined;
  if (reason === 'could_not_check' || reason === 'base_failing' || metConflictAtLanding(task)) return 'check';
  if (!worker) return reason === 'checks_failed' || reason === 'flaky' ? 'check' : undefined;
  return complaintOf(task) ? 'repair' : undefined;
}

/** Whether the worker waits for a word on its plan, or for an answer. */
export function isAsking({ reason }: TaskRecord): boolean {
  return reason === 'plan_approval' || reason === 'question';
}

/** What a new round tells the worker about why the last one did not do. */
export function complaintOf(task: TaskRecord): string | undefined {
  const isHeldBack = task.reason && task.detail && !metConflictAtLanding(task);
  return repairRequest(task) ?? (isHeldBack ? `The change was held back: ${task.detail}` : undefined);
}

export function canCatchUp(task: TaskRecord): boolean {
  return Boolean(task.branch) && !isCheckOnly(task);
}

/** Whether the task was stopped by something on the branch, where it has usually been put right since. */
export function shouldCatchUp(task: TaskRecord): boolean {
  const stoppedByBranch = ['could_not_check', 'no_checks', 'conflict'].includes(task.reason ?? '') || isBaseRed(task);
  return stoppedByBranch && canCatchUp(task);
}

export function isBaseRed(task: TaskRecord): boolean {
  const { evidence } = resultOf(task);
  return Boolean(evidence?.baseAlreadyFailing || evidence?.risks.some(({ kind }) => kind === 'base_failing'));
}

/**
 * The worker has not seen such a conflict. If it is with the branch, catching up finds it again and hands it over. If
 * it is with edits in the user's checkout, it is no business of the worker's.
 */
function metConflictAtLanding(task: TaskRecord): boolean {
  return task.reason === 'conflict' && !attemptOf(task).conflicts;
}
