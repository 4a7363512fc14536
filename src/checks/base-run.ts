import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ifExists, writeAtomic } from '../base/files.ts';
import { tryParseJson } from '../base/json.ts';
import { sha256 } from '../base/text.ts';
import { type Checking, runSuite, targetOf } from './run-suite.ts';

/** A tree never changes, but the machine and the services that its tests use do. */
const MAX_AGE_MS = 6 * 3_600_000;

const entrySchema = z.object({ fails: z.boolean(), at: z.number(), jobId: z.string(), attempt: z.string() });

/** Whether the suite fails on the base as well; undefined when that cannot be told. Jobs share the answer. */
export async function baseFails(checking: Checking, base: string): Promise<boolean | undefined> {
  const { runtime, repoPath, suite, jobId, attempt } = checking;
  const target = await targetOf(repoPath, base);
  const folder = join(runtime.paths.cache, 'base-checks');
  const path = join(folder, `${sha256(JSON.stringify([repoPath, target.tree, suite.hash]))}.json`);
  const known = entrySchema.safeParse(tryParseJson((await ifExists(readFile(path, 'utf8'))) ?? '')).data;
  // Whoever tries again may have put right what made the base fail.
  const isRetry = known?.fails && known.jobId === jobId && known.attempt !== attempt;
  if (known && !isRetry && Date.now() - known.at < MAX_AGE_MS) return known.fails;

  const { outcome } = (await runSuite(checking, target, 'base')).run;
  if (outcome === 'could_not_check') return undefined;
  const fails = outcome === 'checks_failed';
  await writeAtomic(path, JSON.stringify({ fails, at: Date.now(), jobId, attempt }));
  await dropExpired(folder);
  return fails;
}

async function dropExpired(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const info = await ifExists(stat(join(folder, name)));
    if (info && Date.now() - info.mtimeMs > MAX_AGE_MS) await rm(join(folder, name), { force: true });
  }
}
