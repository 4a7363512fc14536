import { join } from 'node:path';
import { isOver, type TaskRecord } from '../../../ledger/task.ts';
import { explain, TriangleError } from '../../base/errors.ts';
import type { Run } from '../../jobs/plan-runs.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import { delegateTask } from '../../tasks/delegate.ts';
import type { PlanEditor } from '../editor.ts';
import { isForeign } from '../places.ts';
import { filesOfPlan, labelOf, openWork, type Phase, type Step } from '../plan.ts';
import { styleGuides } from '../sentinel.ts';
import { StepTasks } from '../step-tasks.ts';
import { startOfSteps } from '../upstream.ts';
import type { Workspace } from '../workspace.ts';
import { wasWithdrawn } from './withdraw.ts';

/** With `retry`, a step whose task is over, and earned no tick, gets a new one. With `land`, tasks land by themselves. */
export type Delegation = Run['order'] & { retry?: boolean };

/** As many as one task can wait for. */
const MAX_SIDE_BY_SIDE = 50;

/**
 * Gives each open step a task, and returns the new ones. A task starts once those before it have landed, except that
 * neighbours which the plan marks as parallel do not wait for each other.
 */
export async function delegateSteps(
  { workspace, plan }: PlanEditor,
  phase: Phase,
  request: Delegation & { isRun?: boolean },
): Promise<TaskRecord[]> {
  const { runtime, root } = workspace;
  const { retry, worker, verifier, suite } = request;
  const land = request.land ? ('auto' as const) : undefined;
  // Fails the tasks that wait for a lost one, so that they are retried with it.
  await catchUp(runtime, []);
  const tasks = await StepTasks.read(workspace, plan.file);
  const planFiles = filesOfPlan(plan).map((file) => join(root, file));
  const start = await startOfSteps(workspace, planFiles);
  const created: TaskRecord[] = [];
  let awaited: { step: Step; id: string }[] = [];
  let beside: typeof awaited = [];
  for (const step of openWork(phase)) {
    const isParallel =
      step.group !== undefined && step.group === beside[0]?.step.group && beside.length < MAX_SIDE_BY_SIDE;
    if (!isParallel) [awaited, beside] = [beside, []];
    const named = /\b(?:depends on|after|requires) (.*)/i.exec(step.text)?.[1]?.split(/[^\w-]+/) ?? [];
    const after = [...awaited, ...beside.filter((each) => named.includes(each.step.id ?? ' '))].map(({ id }) => id);
    const earlier = tasks.of(step);
    if (earlier && (!isOver(earlier.status) || (await tasks.due(step)))) {
      beside.push({ step, id: earlier.id });
      continue;
    }
    // It failed only for want of a step that a person has since done, so a run need not ask.
    const isFreed =
      request.isRun &&
      earlier?.reason === 'dependency_failed' &&
      after.every((id) => created.some((task) => task.id === id));
    const isRetried = retry && earlier?.status !== 'PR_OPENED';
    if (earlier && !isFreed && !isRetried && !(await wasWithdrawn(runtime, earlier.id))) break;
    const goal = goalOf(workspace, plan.file, step);
    const requestKey = tasks.nextKey(step);
    const order = { goal, repoPath: root, after, requestKey, worker, verifier, suite, land };
    const task = await delegateTask(runtime, order, planFiles, start).catch((thrown) => {
      const { code, message } = explain(thrown);
      const problem = `${labelOf(phase)} is active, but step ${step.number} was not delegated. ${message}`;
      throw new TriangleError(code, problem, { details: { jobs_created: created.map(({ id }) => id) }, cause: thrown });
    });
    created.push(task);
    beside.push({ step, id: task.id });
  }
  return created;
}

/** The worker starts from the last commit, which may not hold the plan, so the goal carries what it needs. */
function goalOf(workspace: Workspace, file: string, { phase, text, number, kind }: Step): string {
  const standards = { ...styleGuides(workspace.sentinel), ...workspace.sentinel.coding_standards?.general };
  const rules = Object.entries(standards).map(([key, value]) => `${key}: ${value}`);
  const files = phase.artifacts.map(({ pattern }) => pattern);
  const criteria = phase.steps.filter((step) => step.kind === 'done_criterion').map((step) => step.text);
  const listed = (lead: string, items: string[]) =>
    items.length > 0 ? `${lead}: ${items.slice(0, 20).join('; ')}` : '';
  const context = [
    `This is step ${number} of ${phase.steps.length} in the phase "${phase.name}". ${phase.description ?? ''}`.trim(),
    listed('By its end, the phase has to have these files', files),
    isForeign(workspace, file) &&
      `The plan is ${file}. Documents in its folder and below may say more about this step.`,
    listed('The phase is done when', criteria),
    listed('Coding standards', rules),
    'Do this step only. Leave the plan and its phase files alone: the step is ticked once your work has landed.',
  ];
  return `${kind === 'deliverable' ? `Deliver: ${text}` : text.replace('[P] ', '')}\n\n${context.filter(Boolean).join('\n')}`;
}
