/**
 * Each attempt of a contest runs as a contender: a task of its own that no list shows. So it has a slot, a lease, a
 * workspace, a ref and repairs like any task, and knows nothing of the others.
 */

import { isDeepStrictEqual } from 'node:util';
import { getTasks, type NewRecord, type Store, updateAs } from '../../../../ledger/store.ts';
import { type Attempt, hasStopped, isRunningStatus, type TaskRecord } from '../../../../ledger/task.ts';
import { required } from '../../../base/errors.ts';
import { obstacleTo } from '../../../core/actions.ts';
import { contenderIdsOf, standingNow } from '../../../core/attempts.ts';
import { attemptOf, withEachAttempt, withWarnings } from '../../../core/rounds.ts';
import { transition } from '../../../core/transition.ts';
import { changes } from '../../../scheduler/changes.ts';
import { enqueue, tidyingOnly } from '../../../scheduler/queue.ts';
import { keepGoing } from '../../../scheduler/revive.ts';
import { submit } from '../../../scheduler/scheduler.ts';
import { ensureStopped } from '../../../scheduler/stop.ts';
import type { Claim } from '../../../scheduler/supervise.ts';
import { refusedStopOf } from '../../cloud/stop.ts';
import { save, type TaskStep } from '../../step.ts';

/** Queues each contender that is new, or that was stopped with its task. */
export function startContenders({ runtime }: Claim, task: TaskRecord): Promise<void> {
  return submit(runtime, async () => {
    for (const attempt of task.attempts) await queue(runtime.store, contenderFor(task, attempt));
  });
}

async function queue(store: Store, fresh: NewRecord<TaskRecord>): Promise<void> {
  if ((await store.create(fresh)).created) return;
  await updateAs(store, 'task', fresh.id, (contender) => {
    if (!hasStopped(contender.status) || obstacleTo('retry', unbound(contender))) return undefined;
    const { launchSettings } = fresh;
    const queued = transition(unbound(contender), { type: 'reply' });
    return { ...queued, launchSettings, ...enqueue(contender, launchSettings) };
  });
}

/** Keeps the task's attempts up to date until every contender is at rest, for whatever reason. It holds no slot. */
export const followContenders: TaskStep = async ({ runtime, signal }, before) => {
  for await (const _ of changes(runtime, signal)) {
    const contenders = await getTasks(runtime.store, contenderIdsOf(before));
    const task = withContenders(before, contenders);
    if (contenders.every(({ supervision }) => !supervision)) return { task, event: { type: 'gathered' } };
    if (!isDeepStrictEqual(standingsOf(task), standingsOf(before))) return { task };
    for (const contender of contenders) await shareNewKeys(runtime.store, task, contender);
    await keepGoing(runtime, contenders);
  }
  throw signal.reason;
};

/** Cancels the contenders that have not finished, and takes in the work that they leave. */
export async function stopContenders(claim: Claim, task: TaskRecord): Promise<TaskRecord> {
  const { runtime } = claim;
  const cancel = (contender: TaskRecord) => {
    if (!isRunningStatus(contender.status) && contender.status !== 'NEEDS_INPUT') return undefined;
    const cancelling = transition(unbound(contender), { type: 'cancel' });
    return { ...cancelling, ...tidyingOnly(contender, contender.launchSettings.environment) };
  };
  const cancelled: TaskRecord[] = [];
  // The last first, or a slot that falls free would start one that has yet to be cancelled.
  for (const { id } of (await getTasks(runtime.store, contenderIdsOf(task))).reverse()) {
    cancelled.push(await updateAs(runtime.store, 'task', id, cancel));
  }
  await Promise.all(cancelled.map((contender) => ensureStopped(runtime, contender)));
  const stopped = await getTasks(runtime.store, contenderIdsOf(task));
  return save(claim, withWarnings(withContenders(task, stopped), ...stopped.map(refusedStopOf)));
}

/** The user may have answered the task's `auth` with a new value of a key, for which a contender would wait in vain. */
async function shareNewKeys(store: Store, task: TaskRecord, contender: TaskRecord): Promise<void> {
  const { fingerprints } = task.launchSettings;
  if (!contender.supervision?.resumeStatus || isDeepStrictEqual(contender.launchSettings.fingerprints, fingerprints))
    return;
  await updateAs(store, 'task', contender.id, ({ supervision, launchSettings }) => ({
    supervision: supervision && { ...supervision, fingerprints },
    launchSettings: { ...launchSettings, fingerprints },
  }));
}

function contenderFor(task: TaskRecord, { jobId, worker, keys = [] }: Attempt): NewRecord<TaskRecord> {
  const { timeline: _timeline, ...asked } = task;
  const launchSettings = { ...task.launchSettings, keys };
  return {
    ...asked,
    // What concerns the user is the task's alone.
    ...{ requestKey: undefined, land: undefined, notifies: undefined, after: [], warnings: [], chosen: undefined },
    ...enqueue({}, launchSettings),
    id: required(jobId, 'jobId'),
    taskId: task.id,
    provider: required(worker, 'worker').name,
    launchSettings,
    request: { number: 1, step: 'WORKING', repairs: 0 },
    attempts: [{ number: 1, worker, rounds: [{ handoffIds: [] }] }],
  };
}

/** A contender refuses a person's requests. Those of its task go through. */
function unbound(contender: TaskRecord): TaskRecord {
  return { ...contender, taskId: undefined };
}

function withContenders(task: TaskRecord, contenders: TaskRecord[]): TaskRecord {
  return withEachAttempt(task, ({ number, jobId, keys }) => {
    const contender = contenders.find(({ id }) => id === jobId);
    if (!contender) return false;
    // A field that the contender has dropped since must go here too.
    const dropped = { session: undefined, workspace: undefined, ignoredFiles: undefined, conflicts: undefined };
    const own = { number, jobId, keys, trials: undefined, warnings: contender.warnings };
    return { ...dropped, ...attemptOf(contender), ...own, standing: standingNow(contender) };
  });
}

function standingsOf({ attempts }: TaskRecord) {
  return attempts.map(({ standing, rounds }) => [standing?.status, rounds.length]);
}
