import type { Store } from '../../ledger/store.ts';
import { isOver, type TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { replacementOf } from './replaced.ts';

/** Throws if the task would only fail again, for want of one that it has to start after. */
export async function requireDependencies(store: Store, task: TaskRecord): Promise<void> {
  const [lost] = await lostDependencies(store, task);
  if (!lost) return;
  const problem = `${task.id} starts once ${lost.id} has landed, which is ${lost.status}`;
  const next =
    lost.status === 'PR_OPENED' ? 'Delegate it again once that is merged' : 'Retry that one, and this one follows';
  throw new TriangleError('dependency_failed', `${problem}. ${next}.`);
}

/** The tasks that failed only because `id` did, directly or through each other. Each comes after those that it waits for. */
export async function failedBecauseOf(store: Store, id: string): Promise<TaskRecord[]> {
  const failed = await store.list({ kinds: ['task'], statuses: ['FAILED'] });
  const oldestFirst = failed.flatMap((each) => (each.reason === 'dependency_failed' ? each.id : [])).reverse();
  const found: TaskRecord[] = [];
  const isBack = (other: string) => other === id || found.some((each) => each.id === other);
  for (const task of await store.getMany(oldestFirst)) {
    if (task.kind !== 'task' || !task.after.some(isBack) || (await replacementOf(store, task))) continue;
    if ((await lostDependencies(store, task)).every((lost) => isBack(lost.id))) found.push(task);
  }
  return found;
}

async function lostDependencies(store: Store, { after }: TaskRecord) {
  return (await store.getMany(after)).filter(({ status }) => isOver(status) && status !== 'LANDED');
}
