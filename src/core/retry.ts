import { hasStopped, isCheckOnly, isOver, type TaskRecord } from '../../ledger/task.ts';
import { isContested } from './attempts.ts';
import { attemptOf, resultOf } from './rounds.ts';
import { repairRequest } from './standing.ts';

/** `resume` repeats the step that had to stop. `repair` opens a new round, as does `follow_up` for a pull request. */
export type Retry = 'resume' | 'check' | 'review' | 'repair' | 'follow_up';

/** What a reply without words sets going, if anything. */
export function retryOf(task: TaskRecord): Retry | undefined {
  const { status, reason } = task;
  if (status === 'PR_OPENED') return hasWorker(task) ? 'follow_up' : undefined;
  if (hasStopped(status)) return retryOfStopped(task);
  if (status === 'NEEDS_INPUT') return isAsking(task) ? undefined : 'resume';
  if (reason === 'no_verdict') return 'review';
  // A suite that is committed later reaches only a change that can move onto the branch.
  if (reason === 'no_checks') return canCatchUp(task) ? 'check' : undefined;
  if (reason === 'could_not_check' || reason === 'base_failing' || metConflictAtLanding(task)) return 'check';
  if (!hasWorker(task)) return reason === 'checks_failed' || reason === 'flaky' ? 'check' : undefined;
  return complaintOf(task) ? 'repair' : undefined;
}

function retryOfStopped(task: TaskRecord): Retry | undefined {
  if (isContested(task)) return 'resume';
  if (resultOf(task).change?.files) return hasWorker(task) && wasAtWork(task) ? 'resume' : 'check';
  // A revert is made again from the commit that it undoes.
  if (task.undoes) return 'check';
  return hasWorker(task) ? 'resume' : undefined;
}

/** Whether the worker's turn had not finished when the task stopped. */
function wasAtWork({ timeline, request }: TaskRecord): boolean {
  if (timeline.at(-1)?.event === 'decided') return request.step === 'WORKING';
  const last = timeline.findLast(({ status }) => !isOver(status))?.status;
  return last === 'WORKING' || ((last === 'QUEUED' || last === 'NEEDS_INPUT') && request.step === 'WORKING');
}

/** Whether anyone can be given a turn. A session that was only handed in for checking is lent until its task ends. */
export function hasWorker(task: TaskRecord): boolean {
  const isLost = isOver(task.status) && (task.origin === 'session' || task.reason === 'service_closed');
  return attemptOf(task).worker !== undefined && !isLost;
}

export function hasStoppedWithoutWork(task: TaskRecord): boolean {
  return hasStopped(task.status) && !resultOf(task).change?.files && !attemptOf(task).workspace;
}

/** Such a task would start afresh from the local branch, and push that over its pull request's work. */
export function hasLostItsFollowUp(task: TaskRecord): boolean {
  return task.pullRequest !== undefined && hasStoppedWithoutWork(task);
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

/** Whether the task was stopped by something on the branch, where it has usually been put right since, or has lain idle. */
export function shouldCatchUp(task: TaskRecord): boolean {
  const stoppedByBranch = ['could_not_check', 'no_checks', 'conflict'].includes(task.reason ?? '') || isBaseRed(task);
  return (stoppedByBranch || isOver(task.status)) && canCatchUp(task);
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
