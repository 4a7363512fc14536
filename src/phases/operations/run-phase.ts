import { isOver, type TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { branchName } from '../conventions.ts';
import { editPlan } from '../edit-plan.ts';
import { PlanEditor } from '../editor.ts';
import { Draft } from '../files/draft.ts';
import { choosePhase, labelOf, type Phase, requireReadable } from '../plan.ts';
import { filesOf } from '../transaction.ts';
import { cardOf, stepView, whyOpen } from '../views.ts';
import type { Workspace } from '../workspace.ts';
import type { Delegation } from './delegate-steps.ts';

interface Request extends Delegation {
  phase?: string;
  delegate?: boolean;
}

/** Activates a phase and lists its steps. It ticks nothing on its own say, and creates no artifact. */
export async function runPhase(workspace: Workspace, request: Request) {
  const subject = `Start the phase ${request.phase ?? 'that is next'}`;
  const {
    editor: started,
    at,
    ...written
  } = await editPlan(workspace, { subject }, async (editor) => {
    const phase = choosePhase(editor.plan, request.phase);
    requireReadable(editor.plan, phase);
    if (phase.status === 'completed') {
      throw new TriangleError(
        'phase_completed',
        `${labelOf(phase)} is completed. update_phases can make it active again.`,
      );
    }
    await editor.applyTemplate(phase.at);
    if (phase.status !== 'active') await editor.moveTo(phase.at, 'active');
    return { editor, at: phase.at };
  });

  let editor = started;
  let created: TaskRecord[] | undefined;
  if (request.delegate || request.retry) {
    created = await (await import('./delegate-steps.ts')).delegateSteps(started, started.phase(at), request);
    editor = await PlanEditor.open(workspace, new Draft(workspace.root));
  }
  const phase = editor.phase(at);
  const stepsWhere = (ticked: boolean) =>
    phase.steps.filter((step) => step.ticked === ticked).map((step) => stepView(editor, phase, step));
  const actionFor = (id: string | undefined) => {
    if (!id) return 'none';
    return created?.some((task) => task.id === id) ? 'delegated' : 'delegated earlier';
  };
  const open = stepsWhere(false).map((step) => ({ ...step, action_taken: actionFor(step.job_id) }));
  const warnings = new Set([written.warning ?? [], ...(created ?? []).map((task) => task.warnings)].flat());
  return {
    message: `${labelOf(phase)} is active. ${nextStep(editor, phase)}`,
    phase_id: phase.id ?? phase.name,
    phase: cardOf(phase),
    status: open.length + phase.strayBoxes.length > 0 ? 'in_progress' : 'potentially_complete',
    branch: branchName(workspace, phase),
    artifacts: [...new Set(phase.artifacts.map(({ pattern }) => pattern))],
    jobs_created: created?.map(({ id }) => id),
    completed_tasks: stepsWhere(true),
    pending_tasks: open,
    changed_files: filesOf(written.changes),
    ...written,
    warning: [...warnings].join(' ') || undefined,
  };
}

function nextStep(editor: PlanEditor, phase: Phase): string {
  const open = phase.steps.filter(({ ticked }) => !ticked);
  const first = open.find(({ kind }) => kind !== 'done_criterion') ?? open[0];
  if (!first && phase.strayBoxes.length > 0)
    return 'No step is open, but other checkboxes are: advance_phase lists them.';
  if (!first) return 'No step is open; advance_phase checks the rest.';
  const count = `Open steps: ${open.length} of ${phase.steps.length}.`;
  const { job_id: id, job_status: status, step } = stepView(editor, phase, first);
  if (editor.tasks.uncredited(phase, first)) {
    return `${count} Step ${step}: ${whyOpen(editor, phase, first)} Merge it, or retry gives the step a new task.`;
  }
  if (status === 'PR_OPENED') return `${count} Tick step ${step} once the pull request of ${id} is merged.`;
  if (status && isOver(status)) return `${count} ${id}, for step ${step}, is ${status}: retry gives it a new task.`;
  if (status) return `${count} Wait for ${id} and land it; the next task starts then.`;
  if (first.kind === 'done_criterion') return `${count} They are done criteria: tick each once it holds.`;
  return `${count} Delegate them, or do and tick them.`;
}
