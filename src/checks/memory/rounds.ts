import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ifExists, writeAtomic } from '../../base/files.ts';
import { tryParseJson } from '../../base/json.ts';
import { redactDeep } from '../../base/redact.ts';
import type { Listed } from '../judgement/compare.ts';
import type { Checking } from '../run-suite.ts';

const testSchema = z.object({
  file: z.string(),
  name: z.string(),
  occurrence: z.number(),
  outcome: z.literal('failed'),
});
const roundsSchema = z.array(z.object({ commit: z.string(), tree: z.string(), failed: z.array(testSchema) }));

/** The job's rounds in which a test of its own failed, oldest first. */
export async function readRounds(checking: Checking) {
  return roundsSchema.safeParse(tryParseJson((await ifExists(readFile(pathOf(checking), 'utf8'))) ?? '')).data ?? [];
}

export async function recordRound(checking: Checking, commit: string, tree: string, tests: Listed[]): Promise<void> {
  if (tests.length === 0) return;
  const failed = redactDeep(tests.map(({ file, name, occurrence }) => ({ file, name, occurrence, outcome: 'failed' })));
  const others = (await readRounds(checking)).filter((round) => round.tree !== tree);
  await writeAtomic(pathOf(checking), JSON.stringify([...others, { commit, tree, failed }]));
}

function pathOf({ runtime, jobId }: Checking): string {
  return join(runtime.paths.logs, jobId, 'rounds.json');
}
