import { isOver, isRunningStatus } from '../../ledger/task.ts';
import { clip } from '../base/text.ts';
import { isCalled } from './conventions.ts';
import { openWork, type Phase, type Plan, problemsOf, type Step } from './plan.ts';
import type { StepTasks } from './step-tasks.ts';
import type { Workspace } from './workspace.ts';

export function cardOf({ id, name, status }: Phase) {
  return { id, name, status };
}

export function detailsOf(phase: Phase) {
  const { description, steps, entry } = phase;
  const done = steps.filter(({ ticked }) => ticked).length;
  return {
    ...cardOf(phase),
    status_text: phase.isImplied ? 'every step is ticked' : entry.statusText && clip(entry.statusText, 100),
    description: description && clip(description, 200),
    started_at: entry.fields.started,
    completed_at: entry.fields.completed,
    validated: entry.fields.validated,
    forced: entry.fields.forced,
    steps: steps.length > 0 ? { done, total: steps.length } : undefined,
  };
}

export function stepView(tasks: StepTasks, step: Step) {
  const { number, text, kind, ticked, jobIds } = step;
  const task = tasks.of(step);
  const evidence = jobIds.length > 0 ? `${jobIds.at(-1)} landed` : 'ticked by hand';
  return {
    step: number,
    step_id: step.id,
    task: text,
    type: kind,
    evidence: ticked ? evidence : undefined,
    job_id: task?.id ?? jobIds.at(-1),
    job_status: task?.status,
  };
}

/** Why a step is still open, in a sentence. */
export function whyOpen(tasks: StepTasks, step: Step): string {
  const task = tasks.of(step);
  if (!task) return 'It is not ticked.';
  const undo = tasks.undoneBy(task.id);
  if (undo) return `Its task ${task.id} was undone by ${undo.id}.`;
  return tasks.uncredited(step)
    ? `Its task ${task.id} has landed, but the branch that is checked out does not hold that commit.`
    : `It is not ticked, and its task ${task.id} is ${task.status}.`;
}

/** The first open step whose task will not go on without a person. */
export function stuckStep(tasks: StepTasks, phase: Phase): Step | undefined {
  return openWork(phase).find((step) => !isRunningStatus(tasks.of(step)?.status ?? 'QUEUED'));
}

export function nextStep(tasks: StepTasks, phase: Phase): string {
  const open = phase.steps.filter(({ ticked }) => !ticked);
  const first = stuckStep(tasks, phase) ?? openWork(phase)[0] ?? open[0];
  if (!first && phase.strayBoxes.length > 0)
    return 'No step is open, but other checkboxes are: advance_phase lists them.';
  if (!first) return 'No step is open; advance_phase checks the rest.';
  const count = `Open steps: ${open.length} of ${phase.steps.length}.`;
  const { job_id: id, job_status: status, step } = stepView(tasks, first);
  if (status === 'LANDED') {
    const mend = tasks.uncredited(first) ? 'Merge it' : 'Tick it';
    return `${count} Step ${step}: ${whyOpen(tasks, first)} ${mend}, or retry gives the step a new task.`;
  }
  if (status === 'PR_OPENED') return `${count} Tick step ${step} once the pull request of ${id} is merged.`;
  if (status && isOver(status)) return `${count} ${id}, for step ${step}, is ${status}: retry gives it a new task.`;
  if (status === 'VERIFIED' || (status && isRunningStatus(status)))
    return `${count} Land ${id} once it is verified; the next task starts then.`;
  if (status) return `${count} ${id}, for step ${step}, is ${status}: its card says what it needs.`;
  if (first.kind === 'done_criterion') return `${count} They are done criteria: tick each once it holds.`;
  return `${count} Delegate them, or do and tick them.`;
}

export function strayBoxViews({ strayBoxes }: Phase) {
  const advice = 'has an empty checkbox that is no step. Tick it there, or put it in backticks if it is no work.';
  return strayBoxes.map(({ file, line, text }) => ({
    item: clip(text, 200),
    reason: `${file}, line ${line} ${advice}`,
  }));
}

export function problemViews(plan: Plan) {
  return problemsOf(plan).map(({ file, line, message }) => ({ file, line, message }));
}

/** A warning for each key of `validators` that fits no phase. A misspelt one would leave its phase ungated. */
export function strayValidators({ sentinel }: Workspace, { phases }: Plan): string[] {
  return Object.keys(sentinel.validators ?? {})
    .filter((key) => !phases.some((phase) => isCalled(phase, key)))
    .map((key) => `validators.${key} in sentinel.yml fits no phase.`);
}
