import { hasStopped, hasWorked, type TaskRecord } from '../../../ledger/task.ts';
import { hasCode, messageOf } from '../../base/errors.ts';
import { viewOf } from '../../core/attempts.ts';
import { isAsking } from '../../core/retry.ts';
import { attemptOf, roundOf, withEachAttempt, withWarnings } from '../../core/rounds.ts';
import type { CloudState, CloudWorker } from '../../providers/cloud-contract.ts';
import { loadProvider } from '../../providers/registry.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { save } from '../step.ts';
import { observeAndLog } from './log.ts';
import { heardBy, startKeyOf, withGoOn } from './send.ts';
import { withUnfinishedWork } from './take-work.ts';

const MAY_STILL_RUN = 'could not be stopped and may still run';
const NOT_CHOSEN = { status: 'CANCELLED', step: 'WORKING', detail: 'It was not chosen.' } as const;

/** The warning that the service refused to stop the session of a task which has ended. */
export function refusedStopOf({ status, warnings }: TaskRecord): string | undefined {
  return hasStopped(status) ? warnings.findLast((warning) => warning.includes(MAY_STILL_RUN)) : undefined;
}

/** A session that was only handed to us for checking is the user's to stop. */
async function cloudWorkerOf(task: TaskRecord) {
  const { worker } = attemptOf(task);
  const provider = worker && task.origin === 'delegate' ? await loadProvider(worker.kind) : undefined;
  return provider?.runs === 'in_the_cloud' ? provider : undefined;
}

/** For a step that has kept failing. A turn in the cloud would run on, and be paid for, with nobody to take its work. */
export async function withNoTurnLeft(claim: Claim, task: TaskRecord): Promise<TaskRecord> {
  const worker = task.status === 'WORKING' && (await cloudWorkerOf(task));
  return worker ? withSessionStopped(claim, task, worker) : task;
}

/** Stops the session of a cancelled task, and keeps what it has made. Safe to repeat. */
export async function cancelInCloud(claim: Claim, task: TaskRecord): Promise<void> {
  const worker = await cloudWorkerOf(task);
  if (!worker) return;
  const wasAtWork = task.timeline.findLast(({ status }) => status !== task.status)?.status === 'WORKING';
  const stopped = await (wasAtWork ? withTurnStopped : withSessionStopped)(claim, task, worker);
  if (stopped !== task) await save(claim, stopped);
}

/** Stops the sessions of attempts that were not chosen, and would wait for their answers for ever. */
export async function dismissLosers(claim: Claim, before: TaskRecord): Promise<TaskRecord> {
  let task = before;
  for (const attempt of before.attempts.filter(({ standing }) => standing)) {
    const view = { ...viewOf(before, attempt), warnings: task.warnings };
    const worker = isAsking(view) && (await cloudWorkerOf(view));
    if (!worker) continue;
    const { warnings } = await withSessionStopped(claim, view, worker);
    const dismissed = withEachAttempt(task, ({ number }) => number === attempt.number && { standing: NOT_CHOSEN });
    task = await save(claim, { ...dismissed, warnings });
  }
  return task;
}

/** Ends a turn that is under way, and takes its work: from `lastHeard`, if the service says no more. */
export async function withTurnStopped(claim: Claim, before: TaskRecord, worker: CloudWorker, lastHeard?: CloudState) {
  const task = await withSessionStopped(claim, before, worker);
  // With a message still to be sent, no turn has begun that we know of, or this one has been taken already.
  if (!attemptOf(task).session || roundOf(task).message) return task;
  const state = await observeAndLog(claim, task, worker).catch(() => lastHeard);
  const resumable = withGoOn(task, 'The task was stopped.');
  return state ? withUnfinishedWork(claim, resumable, state) : resumable;
}

async function withSessionStopped({ runtime, signal }: Claim, before: TaskRecord, worker: CloudWorker) {
  let task = before;
  try {
    // A start may have reached the service, though its answer never reached us.
    const mayHaveStarted = hasWorked(task) && (!attemptOf(task).session || roundOf(task).message);
    const unheard = mayHaveStarted && (await worker.findStarted(startKeyOf(task), runtime, signal));
    if (unheard) task = heardBy(task, unheard);
    const { session } = attemptOf(task);
    if (session) await worker.stop(session.id, runtime, signal);
    return task;
  } catch (error) {
    signal.throwIfAborted();
    if (hasCode(error, 'session_gone')) return task;
    const { session } = attemptOf(task);
    const what = session ? `The session ${session.url ?? session.id}` : 'A session that was being started';
    const warning = `${what} ${MAY_STILL_RUN}. Stop it at the service. ${messageOf(error)}`;
    return withWarnings(task, warning);
  }
}
