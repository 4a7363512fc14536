import { exists } from '../base/files.ts';
import type { Runtime } from '../system/runtime.ts';
import { PlanEditor } from './editor.ts';
import { Draft } from './files/draft.ts';
import { findIndex } from './places.ts';
import { cardOf, problemViews, whyOpen } from './views.ts';
import { openWorkspace } from './workspace.ts';

export type PhaseOverview = NonNullable<Awaited<ReturnType<typeof phaseOverview>>>;

/**
 * A repository's plan as the next phase call will have it: a step whose task has landed shows as ticked. It writes
 * nothing. Undefined when there is no plan; one that cannot be read throws.
 */
export async function phaseOverview(runtime: Runtime, repoPath: string) {
  if (!(await exists(repoPath))) return undefined;
  const workspace = await openWorkspace(runtime, repoPath);
  const draft = new Draft(workspace.root);
  if (!(await findIndex(workspace, draft))) return undefined;
  const { plan, tasks } = await PlanEditor.open(workspace, draft);
  const phases = plan.phases.map((phase) => ({
    ...cardOf(phase),
    description: phase.description,
    steps: phase.steps.map((step) => {
      const task = tasks.of(step);
      const id = task?.id ?? step.jobIds.at(-1);
      const why = task?.status === 'LANDED' && !step.ticked ? whyOpen(tasks, step) : undefined;
      return {
        text: step.text,
        ticked: step.ticked,
        task: id ? { id, status: task?.status, whyOpen: why } : undefined,
      };
    }),
  }));
  return { file: plan.file, phases, problems: problemViews(plan) };
}
