import type { Store } from '../../ledger/store.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';

/** The request keys of a phase step's tasks differ only in the number at their end, which counts up. */
const STEP_KEY = /^(phase:.+:)(\d+)$/;

/** The id of the task that a phase has started for the same step since, if it has. */
export async function replacementOf(store: Store, { requestKey }: TaskRecord): Promise<string | undefined> {
  const [, step, attempt] = STEP_KEY.exec(requestKey ?? '') ?? [];
  return step && (await store.findByRequestKey(`${step}${Number(attempt) + 1}`))?.id;
}

export async function refuseIfReplaced(store: Store, task: TaskRecord): Promise<void> {
  const newer = await replacementOf(store, task);
  if (!newer) return;
  throw new TriangleError(
    'wrong_status',
    `The phase has given the step of ${task.id} to ${newer}. Go on with that task.`,
  );
}
