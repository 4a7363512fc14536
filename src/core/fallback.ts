import type { Attempt, TaskReason, TaskRecord } from '../../ledger/task.ts';
import { movedTo, numberedKey } from './attempts.ts';
import { withRequest } from './replies.ts';
import { attemptOf, resultOf, roundOf, withAttempt } from './rounds.ts';
import { repairRequest, type Standing, standingOf } from './standing.ts';

/** What stops one worker and need not stop the next, as the words after "which". */
const SETBACKS: Partial<Record<TaskReason, string>> = {
  quota: 'met a usage limit',
  auth: 'is not signed in',
  worker_failed: 'crashed',
  timed_out: 'ran out of time',
  service_closed: 'has shut down',
};

/**
 * The task in the hands of its next worker, in place of coming to `rest`. Undefined when there is none, or when what
 * stops it is no fault of the worker's.
 */
export function handedOver(task: TaskRecord, rest: Standing): TaskRecord | undefined {
  const [next, ...later] = task.fallbacks ?? [];
  const setback = next && setbackOf(task, rest);
  if (!setback) return undefined;

  const { workspace, ignoredFiles, conflicts } = attemptOf(task);
  const { change } = resultOf(task);
  const number = task.attempts.length + 1;
  const text = roundOf(task).message?.text ?? repairRequest(task);
  const message = text ? { key: `${numberedKey(task.id, number)}-round-1`, text } : undefined;
  const round = { handoffIds: [], change: change?.files ? change : undefined, message };
  const attempt: Attempt = { number, ...next, workspace, ignoredFiles, conflicts, rounds: [round] };
  const { status, reason, detail } = rest;
  const stopped = { ...withAttempt(task, { workspace: undefined }), status, reason, detail, fallbacks: later };
  const choice = `${next.worker.name} took over from ${task.provider}, which ${setback}.`;
  const moved = movedTo({ ...stopped, attempts: [...stopped.attempts, attempt] }, attempt, choice);
  return withRequest(moved, { step: 'WORKING' });
}

/** It has taken over from another, and its own worker has yet to start. */
export function hasJustTakenOver(task: TaskRecord): boolean {
  const { number, jobId, session, rounds } = attemptOf(task);
  return number > 1 && !jobId && !session && rounds.length === 1 && rounds[0].handoffIds.length === 0;
}

function setbackOf(task: TaskRecord, { status, reason }: Standing): string | undefined {
  if (task.status === 'WORKING' && reason && SETBACKS[reason]) return SETBACKS[reason];
  const isJudged = status === 'NEEDS_REVIEW' && ['WORKING', 'CHECKING', 'REVIEWING'].includes(task.status);
  const isSpent = isJudged && reason === standingOf(task).reason && !task.request.checkOnly;
  return isSpent && repairRequest(task) ? 'could not repair its change' : undefined;
}
