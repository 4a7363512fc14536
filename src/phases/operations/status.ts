import { basename } from 'node:path';
import { settlePlan } from '../edit-plan.ts';
import type { PhaseStatus } from '../model.ts';
import { currentPhase, findPhase } from '../plan.ts';
import { runView } from '../run/progress.ts';
import { detailsOf, problemViews, stepView, strayValidators } from '../views.ts';
import type { Workspace } from '../workspace.ts';

/** Given a phase, that phase alone, and its steps. */
export async function planStatus(workspace: Workspace, reference?: string) {
  const { editor, ...written } = await settlePlan(workspace);
  const { plan } = editor;
  const { root, runtime, sentinel, verbose } = workspace;
  if (verbose) runtime.log('info', 'Read the plan', { root, file: plan.file, sentinel: sentinel.path });
  const chosen = reference === undefined ? undefined : findPhase(plan, reference);
  const count = (status: PhaseStatus) => plan.phases.filter((phase) => phase.status === status).length;
  const summary = {
    total: plan.phases.length,
    pending: count('pending'),
    active: count('active'),
    completed: count('completed'),
    unknown: count('unknown'),
  };
  const current = currentPhase(plan);
  const problems = problemViews(plan);
  const warnings = [
    ...(sentinel.unusedKeys ?? []).map((key) => `${key} in sentinel.yml has no effect.`),
    ...strayValidators(workspace, plan),
    ...plan.index.warnings,
  ];
  const project = plan.index.projectName ?? basename(root);
  const caution = problems.length > 0 ? ' The plan has problems.' : '';
  return {
    message: `${summary.completed} of ${summary.total} phases completed.${caution}`,
    project,
    project_name: project,
    file: plan.file,
    current_phase: current ? (current.id ?? current.name) : null,
    summary,
    run: await runView(editor),
    problems,
    warnings: warnings.length > 0 ? warnings : undefined,
    phases: (chosen ? [chosen] : plan.phases).map(detailsOf),
    steps: chosen?.steps.map((step) => ({ ...stepView(editor.tasks, step), ticked: step.ticked })),
    ...written,
  };
}
