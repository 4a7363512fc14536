import { type Patch, updateAs } from '../../ledger/store.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { attemptOf } from '../core/rounds.ts';
import { transition } from '../core/transition.ts';
import { loadProvider, shutdownOf } from '../providers/registry.ts';
import type { Runtime } from '../system/runtime.ts';
import { enqueue } from './queue.ts';

/** The refusal of more work, where the service that this task was given to has shut down. */
export function shutdownBehind(task: TaskRecord) {
  return shutdownOf(attemptOf(task).worker, task.launchSettings.environment);
}

/** The keys of a service that has shut down. People delete those, so the task must not wait for them. */
export async function deadKeysOf(task: TaskRecord): Promise<readonly string[]> {
  const { worker } = attemptOf(task);
  return worker && (await shutdownBehind(task)) ? (await loadProvider(worker.kind)).keys : [];
}

/** Queues each task that waits on a service which has shut down, so that a supervisor saves its patch and ends it. */
export async function wakeStranded({ store }: Runtime): Promise<void> {
  const open = await store.list({ kinds: ['task'], statuses: ['QUEUED', 'WORKING', 'NEEDS_INPUT'] });
  for (const task of await store.getMany(open.map(({ id }) => id))) {
    if (task.kind !== 'task' || !(await shutdownBehind(task))) continue;
    const dead = await deadKeysOf(task);
    await updateAs(store, 'task', task.id, (current) => woken(current, dead));
  }
}

function woken(task: TaskRecord, dead: readonly string[]): Patch<TaskRecord> | undefined {
  const { status, request, supervision, launchSettings } = task;
  const alive = (keys: string[] = []) => keys.filter((key) => !dead.includes(key));
  if (status === 'NEEDS_INPUT' && request.step === 'WORKING' && !supervision?.resumeStatus) {
    const settings = { ...launchSettings, keys: alive(launchSettings.keys) };
    return { ...transition(task, { type: 'service_closed' }), ...enqueue(task, settings) };
  }
  const needsDeadKey = supervision?.keys?.some((key) => dead.includes(key));
  return supervision && needsDeadKey ? { supervision: { ...supervision, keys: alive(supervision.keys) } } : undefined;
}
