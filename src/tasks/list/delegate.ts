import * as z from 'zod';
import { requireAs } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { type Arguments, parseArguments } from '../../base/tool.ts';
import type { Runtime } from '../../system/runtime.ts';
import { delegateTask } from '../delegate.ts';
import { delegateInput } from '../input.ts';
import type { ListedGoal } from './read.ts';

type Shared = Omit<Arguments<typeof delegateInput>, 'goal'>;

/** Makes a task of each goal that is not done, once all of them are known to be valid. */
export async function* delegateGoals(
  runtime: Runtime,
  goals: ListedGoal[],
  shared: Shared,
  unneeded: readonly string[],
): AsyncGenerator<[ListedGoal, TaskRecord]> {
  const open = goals.filter(({ isDone }) => !isDone);
  for (const goal of open) await requireValid(runtime, goal, shared);

  const ids = new Map<ListedGoal, string>();
  for (const goal of open) {
    const args = argumentsOf(goal, shared);
    const waits = [...(shared.after ?? []), ...goal.afterTasks, ...goal.after.flatMap((each) => ids.get(each) ?? [])];
    // A goal that has been ticked off since the first call does not make this another request.
    const mayDiffer = args.requestKey && goal.after.some(({ isDone }) => isDone);
    const earlier = mayDiffer ? await runtime.store.findByRequestKey(args.requestKey ?? '') : undefined;
    const task = await delegateTask(
      runtime,
      { ...args, after: earlier?.kind === 'task' ? earlier.after : waits },
      unneeded,
    );
    ids.set(goal, task.id);
    yield [goal, task];
  }
}

/** The first place has the key itself, so that a key cannot serve both a list and a single goal. */
function argumentsOf({ goal, place }: ListedGoal, shared: Shared) {
  const { requestKey } = shared;
  return { ...shared, goal, requestKey: requestKey && place > 1 ? `${requestKey}#${place}` : requestKey };
}

async function requireValid({ store }: Runtime, goal: ListedGoal, shared: Shared): Promise<void> {
  try {
    parseArguments('task_delegate', z.object(delegateInput), argumentsOf(goal, shared));
    if (shared.land === 'pr' && goal.after.some(({ isDone }) => !isDone)) {
      const problem = 'It waits for another goal to land, and with --pr none does.';
      throw new TriangleError('invalid_arguments', `${problem} Use --land, or hold it back until that one is merged.`);
    }
    for (const id of goal.afterTasks) await requireAs(store, 'task', id);
  } catch (error) {
    if (!(error instanceof TriangleError)) throw error;
    throw new TriangleError(error.code, (terms) => `Line ${goal.line}: ${error.messageIn(terms)} Nothing was started.`);
  }
}
