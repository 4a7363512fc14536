import { exists } from '../base/files.ts';
import type { Runtime } from '../system/runtime.ts';
import { PlanEditor } from './editor.ts';
import { Draft } from './files/draft.ts';
import type { PhaseStatus } from './model.ts';
import { findIndex } from './plan.ts';
import { cardOf, problemViews } from './views.ts';
import { openWorkspace } from './workspace.ts';

export interface PhaseOverview {
  /** The index, relative to the repository. */
  file: string;
  phases: {
    id: string | null;
    name: string;
    status: PhaseStatus;
    description: string | undefined;
    /** `task.status` is absent for a task that the plan names and this ledger does not have. */
    steps: { text: string; ticked: boolean; task: { id: string; status?: string } | undefined }[];
  }[];
  problems: { file: string; line: number; message: string }[];
}

/**
 * A repository's plan as the next phase call will have it: a step whose task has landed shows as ticked. It writes
 * nothing. Undefined when there is no plan; one that cannot be read throws.
 */
export async function phaseOverview(runtime: Runtime, repoPath: string): Promise<PhaseOverview | undefined> {
  if (!(await exists(repoPath))) return undefined;
  const workspace = await openWorkspace(runtime, repoPath);
  const draft = new Draft(workspace.root);
  if (!(await findIndex(workspace, draft))) return undefined;
  const { plan, tasks } = await PlanEditor.open(workspace, draft);
  const phases = plan.phases.map((phase) => ({
    ...cardOf(phase),
    description: phase.description,
    steps: phase.steps.map((step) => {
      const task = tasks.of(phase, step);
      const id = task?.id ?? step.jobIds.at(-1);
      return { text: step.text, ticked: step.ticked, task: id ? { id, status: task?.status } : undefined };
    }),
  }));
  return { file: plan.file, phases, problems: problemViews(plan) };
}
