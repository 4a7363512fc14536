import * as z from 'zod';
import type { HomePaths } from '../../base/home.ts';
import { resultsOf, type Seen } from '../judgement/tries.ts';
import type { Checking } from '../running/run-suite.ts';
import { keep, recall, type Shelf } from './shelf.ts';

const LATEST: Shelf = { name: 'latest', maxAgeMs: 90 * 86_400_000, maxBytes: 64 * 2 ** 20 };

const outcome = z.enum(['passed', 'failed', 'skipped', 'flaky']);
const latestSchema = z.object({
  tree: z.string(),
  jobId: z.string(),
  at: z.string(),
  tests: z.array(z.object({ file: z.string(), name: z.string(), outcome })),
});

/** How each test did on the tree that was last checked in a repository. A model's trace shows it. */
export function recallLatest(paths: HomePaths, repoPath: string) {
  return recall(paths, LATEST, [repoPath], latestSchema);
}

export async function keepAsLatest({ runtime, repoPath, jobId }: Checking, seen: Seen): Promise<void> {
  const tests = resultsOf(seen).map(({ file, name, outcome, wavers }) => ({
    file,
    name,
    outcome: wavers ? 'flaky' : outcome,
  }));
  const latest = { tree: seen.run.tree, jobId, at: new Date().toISOString(), tests };
  if (tests.length > 0) await keep(runtime.paths, LATEST, [repoPath], latest);
}
