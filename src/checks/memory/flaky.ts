import * as z from 'zod';
import type { Checking } from '../running/run-suite.ts';
import { keep, recall, type Shelf } from './shelf.ts';

/** A test that has been mended must not be excused for ever. */
const FLAKY: Shelf = { name: 'flaky', maxAgeMs: 30 * 24 * 3_600_000, maxBytes: 4 * 2 ** 20 };

/** Those of these tests, by id, that have been seen to waver on a base of this repository. */
export async function knownFlaky({ runtime, repoPath }: Checking, ids: string[]): Promise<string[]> {
  const known = await Promise.all(ids.map((id) => recall(runtime.paths, FLAKY, [repoPath, id], z.string())));
  return known.filter((id) => id !== undefined);
}

export async function rememberFlaky({ runtime, repoPath }: Checking, ids: string[]): Promise<void> {
  for (const id of ids) await keep(runtime.paths, FLAKY, [repoPath, id], id);
}
