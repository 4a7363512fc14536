import { isDeepStrictEqual } from 'node:util';
import { keyReused, type LedgerRecord } from '../../ledger/store.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { catchUp } from '../scheduler/scheduler.ts';
import type { Runtime } from '../system/runtime.ts';
import type { Delegation } from './input.ts';

/** Whether the task that has a request's key was made by the same request. */
export type IsSameRequest = (earlier: TaskRecord) => boolean;

type Choices = Pick<Delegation, 'suite' | 'mayChangeTests' | 'worker' | 'workers' | 'verifier'>;

/** The task that an earlier call with this key made, provided that it was the same request. */
export async function taskOfKey(
  runtime: Runtime,
  requestKey: string | undefined,
  isSame: IsSameRequest,
): Promise<TaskRecord | undefined> {
  const earlier = requestKey ? await runtime.store.findByRequestKey(requestKey) : undefined;
  if (!earlier) return undefined;
  await catchUp(runtime, [earlier.id]);
  return ofSameRequest(earlier, isSame);
}

export function ofSameRequest(earlier: LedgerRecord, isSame: IsSameRequest): TaskRecord {
  if (earlier.kind !== 'task' || !isSame(earlier)) throw keyReused(earlier);
  return earlier;
}

/** Whether a task has the checks and the agents that a request asks for. An agent that it does not name may be any. */
export function hasChoices(task: TaskRecord, asked: Choices): boolean {
  const agents = { worker: task.attempts[0].worker, verifier: task.verifier };
  const isChosen = (role: 'worker' | 'verifier') =>
    asked[role] === undefined || asked[role].toLowerCase() === (agents[role]?.name ?? 'none').toLowerCase();
  const hasChecks =
    task.suite === asked.suite && isDeepStrictEqual(task.mayChangeTests ?? [], asked.mayChangeTests ?? []);
  const contenders = task.attempts.flatMap(({ jobId, worker }) => (jobId ? worker?.name.toLowerCase() : []));
  const hasRivals = isDeepStrictEqual(contenders, asked.workers?.map((name) => name.toLowerCase()) ?? []);
  return hasChecks && hasRivals && isChosen('worker') && isChosen('verifier');
}
