import { TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { Caller } from '../../base/tool.ts';
import { branchName } from '../conventions.ts';
import { editPlan } from '../edit-plan.ts';
import { PlanEditor } from '../editor.ts';
import { choosePhase, labelOf, requireReadable } from '../plan.ts';
import type { TaskChanges } from '../run/go-on.ts';
import { phaseOfRun, runView } from '../run/progress.ts';
import type { RunRequest } from '../run/start.ts';
import { filesOf, type Written } from '../transaction.ts';
import { cardOf, nextStep, stepView } from '../views.ts';
import type { Workspace } from '../workspace.ts';

/** Activates a phase and lists its steps. It ticks nothing on its own say, and creates no artifact. */
export async function runPhase(workspace: Workspace, request: RunRequest, caller: Caller) {
  if (request.all || request.land) {
    const { run, tasks } = await (await import('../run/start.ts')).startRun(workspace, request, caller);
    const editor = await PlanEditor.open(workspace);
    const { at = 0 } =
      phaseOfRun(editor.plan, run) ?? editor.plan.phases.findLast(({ key }) => run.phases.includes(key)) ?? {};
    const view = await runView(editor);
    const answer = answerOf(editor, at, tasks, { changes: [] });
    return { ...answer, message: view?.message ?? answer.message, run: view };
  }

  const subject = `Start the phase ${request.phase ?? 'that is next'}`;
  const { editor, at, ...written } = await editPlan(workspace, { subject }, async (editor) => {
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
  if (!request.delegate && !request.retry) return answerOf(editor, at, undefined, written);
  const cancelled = await (await import('../run/withdraw.ts')).withdrawTasks(editor);
  const created = await (await import('../run/delegate-steps.ts')).delegateSteps(editor, editor.phase(at), request);
  return answerOf(await PlanEditor.open(workspace), at, { created, cancelled }, written);
}

function answerOf(editor: PlanEditor, at: number, tasks: TaskChanges | undefined, written: Written) {
  const { created, cancelled = [] } = tasks ?? {};
  const phase = editor.phase(at);
  const stepsWhere = (ticked: boolean) =>
    phase.steps.filter((step) => step.ticked === ticked).map((step) => stepView(editor.tasks, step));
  const actionFor = (id: string | undefined) => {
    if (!id) return 'none';
    return created?.some((task) => task.id === id) ? 'delegated' : 'delegated earlier';
  };
  const open = stepsWhere(false).map((step) => ({ ...step, action_taken: actionFor(step.job_id) }));
  const warnings = new Set([
    written.warning,
    cancelled.length > 0 && `The plan has changed, so these were cancelled: ${clip(cancelled.join(', '), 400)}.`,
    ...editor.plan.index.warnings,
    ...(created ?? []).flatMap((task) => task.warnings),
  ]);
  return {
    message: `${labelOf(phase)} is active. ${nextStep(editor.tasks, phase)}`,
    phase_id: phase.id ?? phase.name,
    phase: cardOf(phase),
    status: open.length + phase.strayBoxes.length > 0 ? 'in_progress' : 'potentially_complete',
    branch: branchName(editor.workspace, phase),
    artifacts: [...new Set(phase.artifacts.map(({ pattern }) => pattern))],
    jobs_created: created?.map(({ id }) => id),
    completed_tasks: stepsWhere(true),
    pending_tasks: open,
    changed_files: filesOf(written.changes),
    ...written,
    warning: [...warnings].filter(Boolean).join(' ') || undefined,
  };
}
