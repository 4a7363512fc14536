import { updateAs } from '../../../ledger/store.ts';
import { memberOf, type TaskRecord } from '../../../ledger/task.ts';
import { cancelTask } from '../../jobs/cancel.ts';
import { ensureStopped } from '../../scheduler/stop.ts';
import { currentBranch } from '../../system/git.ts';
import type { Runtime } from '../../system/runtime.ts';
import { destinationOf } from '../../tasks/create.ts';
import type { PlanEditor } from '../editor.ts';
import { isSetAside, stepsOf } from '../plan.ts';

const WHY = {
  ticked: 'Its step was ticked by hand.',
  gone: 'Its step was reworded, or is no longer to be done.',
  behind: 'A step before it has changed. The plan gives its step a new task.',
};

/** Cancels the open tasks that the plan no longer asks for, and returns their ids. They keep their work. */
export async function withdrawTasks({ workspace, plan, tasks }: PlanEditor): Promise<string[]> {
  const { runtime, root } = workspace;
  // A step that cannot be read has not gone, and on another branch the plan may be another.
  const problems = [...plan.index.problems, ...plan.phases.flatMap(({ file }) => file?.problems ?? [])];
  if (problems.some(({ blocks }) => blocks)) return [];
  const records = await runtime.store.getMany(tasks.unfinished());
  if (records.length === 0) return [];
  const { branch } = await destinationOf(runtime, root, await currentBranch(root));
  // Another member may have a checkout at the same path, and another plan in it.
  const member = await runtime.team?.member();
  const isOurs = (task: TaskRecord) => task.branch === branch && (!member || memberOf(task) === member);
  const open = records.flatMap((task) => (task.kind === 'task' && isOurs(task) ? task : []));
  const wanted = stepsOf(plan).filter(({ phase }) => !isSetAside(phase));
  const steps = new Map(wanted.map((step) => [tasks.of(step)?.id, step]));

  const reasons = new Map<string, string>();
  const lost = new Set<string>();
  for (const { id, status, after } of open) {
    const step = steps.get(id);
    // Whoever ticks a step whose task is verified may well mean to land that.
    if (status === 'LANDING' || (status === 'VERIFIED' && step?.ticked)) continue;
    if (!step || after.some((each) => lost.has(each))) lost.add(id);
    if (!step) reasons.set(id, WHY.gone);
    else if (step.ticked) reasons.set(id, WHY.ticked);
    else if (lost.has(id)) reasons.set(id, WHY.behind);
  }

  // The last goes first, so that none fails for want of an earlier one.
  for (const task of open.toReversed()) {
    const reason = reasons.get(task.id);
    if (!reason) continue;
    if (reason === WHY.ticked) await passOver(runtime, task, open);
    await ensureStopped(runtime, await cancelTask(runtime, task.id, reason));
  }
  return [...reasons.keys()];
}

/** Whether it was the plan that cancelled a task, and no person, so that its step may have another unasked. */
export async function wasWithdrawn({ store }: Runtime, id: string): Promise<boolean> {
  const task = await store.get(id);
  return task?.kind === 'task' && task.status === 'CANCELLED' && Object.values(WHY).includes(task.detail ?? '');
}

/** The tasks that wait for `done` wait for what it waited for instead. */
async function passOver({ store }: Runtime, done: TaskRecord, others: readonly TaskRecord[]): Promise<void> {
  for (const { id } of others) {
    await updateAs(store, 'task', id, ({ after: before, supervision }) => {
      if (!before.includes(done.id)) return undefined;
      const after = [...new Set([...done.after, ...before])].filter((each) => each !== done.id);
      return { after, supervision: supervision?.after ? { ...supervision, after } : supervision };
    });
  }
}
