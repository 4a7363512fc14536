import * as z from 'zod';
import type { Arguments } from '../../base/tool.ts';
import { name } from '../../base/validate.ts';
import type { Runtime } from '../../system/runtime.ts';
import { landOneInput } from '../../tasks/input.ts';
import { landTasks } from '../../tasks/land/many.ts';
import { PAGE_TERMS } from '../terms.ts';

export type Landings = Awaited<ReturnType<typeof landShown>>;

/** It has no `acceptRisks`: a risk is accepted on its task's own page, beside what raised it. */
export const landShownInput = {
  tasks: z
    .array(z.strictObject({ id: name(200), tree: name(64) }))
    .min(1)
    .max(100),
  mode: landOneInput.mode,
};

/** Queues each task whose change is still `tree`, and does not wait. The others come back with the refusal. */
export async function landShown(runtime: Runtime, { tasks: shown, mode = 'merge' }: Arguments<typeof landShownInput>) {
  const trees = new Map(shown.map(({ id, tree }) => [id, tree]));
  const { tasks, refused } = await landTasks(runtime, { jobIds: [...trees.keys()], mode, trees }, 0);
  const jobs = tasks.map(({ id, status, reason }) => {
    const refusal = refused.get(id);
    return { id, status, reason, code: refusal?.code, error: refusal?.messageIn(PAGE_TERMS) };
  });
  return { jobs };
}
