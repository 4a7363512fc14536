import { setTimeout as sleep } from 'node:timers/promises';
import { updateAs } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { waitsUntil } from '../../core/limit-wait.ts';
import { transition } from '../../core/transition.ts';
import { enqueue } from '../../scheduler/queue.ts';
import { submit } from '../../scheduler/scheduler.ts';
import type { Runtime } from '../../system/runtime.ts';
import type { TaskStep } from '../step.ts';

/** A timer stands still while a laptop sleeps, so the wait is many short ones, each measured against the clock. */
const NAP_MS = 10_000;

/**
 * Waits for the end of a usage limit. Tasks that wait share a lane, so however many there are, one supervisor runs, and
 * it sets the others going when their time has come.
 */
export const awaitReset: TaskStep = async ({ runtime, signal }, task) => {
  for (;;) {
    await wakeOthers(runtime, task);
    if (msLeft(task) <= 0) return { task, event: { type: 'limit_over' } };
    await nap(Math.min(msLeft(task), NAP_MS), signal);
  }
};

async function nap(ms: number, signal: AbortSignal): Promise<void> {
  const start = Date.now();
  await sleep(ms, undefined, { signal });
  // The machine has just woken, and an agent that started now might find no network.
  if (Date.now() - start > ms + 6 * NAP_MS) await sleep(2 * NAP_MS, undefined, { signal });
}

async function wakeOthers(runtime: Runtime, own: TaskRecord): Promise<void> {
  const isDue = (task: TaskRecord) =>
    task.id !== own.id && task.supervision?.lane === own.supervision?.lane && msLeft(task) <= 0;
  const due = (await runtime.store.running()).filter((job) => job.kind === 'task' && isDue(job));
  if (due.length === 0) return;
  await submit(runtime, async () => {
    for (const { id } of due) {
      await updateAs(runtime.store, 'task', id, (task) =>
        isDue(task)
          ? { ...transition(task, { type: 'limit_over' }), ...enqueue(task, task.launchSettings) }
          : undefined,
      );
    }
  });
}

function msLeft(task: TaskRecord): number {
  const until = waitsUntil(task);
  return until ? Date.parse(until) - Date.now() : Number.POSITIVE_INFINITY;
}
