import { explain, INTERNAL_ERROR, TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { PhaseOverview } from '../../phases/overview.ts';
import type { Runtime } from '../../system/runtime.ts';
import { choices } from './list.ts';

export interface PhasesView {
  repositories: string[];
  repoPath?: string;
  plan?: PhaseOverview;
  /** Why the repository's plan cannot be read. */
  problem?: string;
}

/** Reads only repositories that the ledger names and the one that we were started in, never a path of the caller's. */
export async function phasesView(runtime: Runtime, own: string | undefined, wanted?: string): Promise<PhasesView> {
  const repositories = [...new Set([...(own ? [own] : []), ...choices(await runtime.store.list(), 'repoPath')])];
  const repoPath = wanted ?? repositories[0];
  if (repoPath === undefined) return { repositories };
  if (!repositories.includes(repoPath)) {
    throw new TriangleError('not_found', `No job names ${clip(repoPath, 300)}. Start \`dev-triangle ui\` there.`);
  }
  try {
    const { phaseOverview } = await import('../../phases/overview.ts');
    return { repositories, repoPath, plan: await phaseOverview(runtime, repoPath) };
  } catch (thrown) {
    const { code, message } = explain(thrown);
    if (code === INTERNAL_ERROR) throw thrown;
    return { repositories, repoPath, problem: message };
  }
}
