import { isAbsolute } from 'node:path';
import { explain, INTERNAL_ERROR, TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { clip } from '../../base/text.ts';
import type { PhaseOverview } from '../../phases/overview.ts';
import type { Context } from './context.ts';
import { choices, type JobIndex } from './job-index.ts';

export type PlanView = Awaited<ReturnType<typeof planView>>;

export interface PhasesView {
  repositories: string[];
  repoPath?: string;
  plan?: PlanView;
  /** Why the repository's plan cannot be read. */
  problem?: string;
}

/** Reads only repositories that the ledger names and the one that we were started in, never a path of the caller's. */
export async function phasesView(
  { runtime, index, ownRepository: own }: Context,
  wanted?: string,
): Promise<PhasesView> {
  // A team's repositories have only a name, and are no folders on this machine.
  const folders = choices(await index.entries(), 'repoPath').filter((path) => !runtime.team || isAbsolute(path));
  const repositories = [...new Set([...(own ? [own] : []), ...folders])];
  const repoPath = wanted ?? repositories[0];
  if (repoPath === undefined) return { repositories };
  if (!repositories.includes(repoPath)) {
    throw new TriangleError('not_found', `No job names ${clip(repoPath, 300)}. Start \`dev-triangle ui\` there.`);
  }
  try {
    if (!(await exists(repoPath))) {
      const problem = `${repoPath} has been moved or deleted. Start \`dev-triangle ui\` where the repository is now.`;
      return { repositories, repoPath, problem };
    }
    const { phaseOverview } = await import('../../phases/overview.ts');
    const plan = await phaseOverview(runtime, repoPath);
    return { repositories, repoPath, plan: plan && (await planView(index, plan)) };
  } catch (thrown) {
    const { code, message } = explain(thrown);
    if (code === INTERNAL_ERROR) throw thrown;
    return { repositories, repoPath, problem: message };
  }
}

/** Each task is looked up by its id, which also finds those from before the repository moved. */
async function planView(index: JobIndex, plan: PhaseOverview) {
  const { inlineMarkdown } = await import('./inline-markdown.ts');
  const ids = new Set(plan.phases.flatMap(({ steps }) => steps.map(({ task }) => task?.id)));
  const entries = (await index.entries()).filter(({ id }) => ids.has(id));
  const known = new Map(entries.map(({ id, status, reason }) => [id, { status, reason }]));
  const phases = plan.phases.map((phase) => ({
    ...phase,
    inline: inlineMarkdown(phase.description ?? ''),
    steps: phase.steps.map(({ task, ...step }) => ({
      ...step,
      inline: inlineMarkdown(step.text),
      task: task && { ...task, ...known.get(task.id) },
    })),
  }));
  return { ...plan, phases };
}
