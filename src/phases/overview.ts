import { exists } from '../base/files.ts';
import type { Runtime } from '../system/runtime.ts';
import { PlanEditor } from './editor.ts';
import { Draft } from './files/draft.ts';
import type { PhaseStatus } from './model.ts';
import { findIndex } from './places.ts';
import { cardOf, problemViews, whyOpen } from './views.ts';
import { openWorkspace } from './workspace.ts';

interface StepTask {
  id: string;
  /** Absent for a task that only the plan's text ties to the step. */
  status?: string;
  /** Why the step is open, although the task has landed. */
  whyOpen?: string;
}

export interface PhaseOverview {
  /** The index, relative to the repository. */
  file: string;
  phases: {
    id: string | null;
    name: string;
    status: PhaseStatus;
    description: string | undefined;
    steps: { text: string; ticked: boolean; task: StepTask | undefined }[];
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
  const editor = await PlanEditor.open(workspace, draft);
  const { plan, tasks } = editor;
  const phases = plan.phases.map((phase) => ({
    ...cardOf(phase),
    description: phase.description,
    steps: phase.steps.map((step) => {
      const task = tasks.of(phase, step);
      const id = task?.id ?? step.jobIds.at(-1);
      const why = task?.status === 'LANDED' && !step.ticked ? whyOpen(editor, phase, step) : undefined;
      return {
        text: step.text,
        ticked: step.ticked,
        task: id ? { id, status: task?.status, whyOpen: why } : undefined,
      };
    }),
  }));
  return { file: plan.file, phases, problems: problemViews(plan) };
}
