import { join } from 'node:path';
import { isOver, type TaskRecord } from '../../../ledger/task.ts';
import { explain, TriangleError } from '../../base/errors.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import { delegateTask } from '../../tasks/delegate.ts';
import { filesOfPlan } from '../artifacts.ts';
import type { PlanEditor } from '../editor.ts';
import { labelOf, type Phase, type Step } from '../plan.ts';
import { styleGuides } from '../sentinel.ts';
import { StepTasks } from '../step-tasks.ts';
import type { Workspace } from '../workspace.ts';

export interface Delegation {
  /** Whether a step whose task is over, and earned no tick, gets a new one. */
  retry?: boolean;
  worker?: string;
  verifier?: string;
  suite?: string;
}

/**
 * Gives each open step a task that starts once the one before it has landed, and returns the new ones. A done
 * criterion is no piece of work, so no task can tick it.
 */
export async function delegateSteps(
  { workspace, plan }: PlanEditor,
  phase: Phase,
  request: Delegation,
): Promise<TaskRecord[]> {
  const { runtime, root } = workspace;
  const { retry, worker, verifier, suite } = request;
  // Fails the tasks that wait for a lost one, so that they are retried with it.
  await catchUp(runtime, []);
  const tasks = await StepTasks.read(workspace);
  const planFiles = filesOfPlan(plan).map((file) => join(root, file));
  const created: TaskRecord[] = [];
  let after: string[] = [];
  for (const step of phase.steps.filter(({ ticked, kind }) => !ticked && kind !== 'done_criterion')) {
    const earlier = tasks.of(phase, step);
    if (earlier && (!isOver(earlier.status) || (await tasks.due(phase, step)))) {
      after = [earlier.id];
      continue;
    }
    if (earlier && (!retry || earlier.status === 'PR_OPENED')) break;
    const goal = goalOf(workspace, phase, step);
    const requestKey = tasks.nextKey(phase, step);
    const order = { goal, repoPath: root, after, requestKey, worker, verifier, suite };
    const task = await delegateTask(runtime, order, planFiles).catch((thrown) => {
      const { code, message } = explain(thrown);
      const problem = `${labelOf(phase)} is active, but step ${step.number} was not delegated. ${message}`;
      throw new TriangleError(code, problem, { details: { jobs_created: created.map(({ id }) => id) }, cause: thrown });
    });
    created.push(task);
    after = [task.id];
  }
  return created;
}

/** The worker starts from the last commit, which may not hold the plan, so the goal carries what it needs. */
function goalOf(workspace: Workspace, phase: Phase, { text, number, kind }: Step): string {
  const { general = {} } = workspace.sentinel.coding_standards ?? {};
  const { max_line_length, indent_size, use_tabs, trailing_commas } = general;
  const rules = Object.entries({
    ...styleGuides(workspace.sentinel),
    max_line_length,
    indent_size,
    use_tabs,
    trailing_commas,
  })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${value}`);
  const criteria = phase.steps.filter((step) => step.kind === 'done_criterion').map((step) => step.text);
  const listed = (lead: string, items: string[]) =>
    items.length > 0 ? `${lead}: ${items.slice(0, 20).join('; ')}` : '';
  const context = [
    `This is step ${number} of ${phase.steps.length} in the phase "${phase.name}". ${phase.description ?? ''}`.trim(),
    listed(
      'By its end, the phase has to have these files',
      phase.artifacts.map(({ pattern }) => pattern),
    ),
    listed('The phase is done when', criteria),
    listed('Coding standards', rules),
    'Do this step only. Leave the plan and its phase files alone: the step is ticked once your work has landed.',
  ];
  return `${kind === 'deliverable' ? `Deliver: ${text}` : text}\n\n${context.filter(Boolean).join('\n')}`;
}
