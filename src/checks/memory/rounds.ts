import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomic } from '../../base/files.ts';
import { readStored } from '../../base/json.ts';
import { redactDeep } from '../../base/redact.ts';
import type { Listed } from '../judgement/compare.ts';
import type { Checking } from '../running/run-suite.ts';

const testSchema = z.object({
  file: z.string(),
  name: z.string(),
  occurrence: z.number(),
  outcome: z.enum(['passed', 'failed', 'skipped']),
});
const roundsSchema = z.array(z.object({ commit: z.string(), tree: z.string(), tests: z.array(testSchema) }));

/** The job's rounds in which a test failed, oldest first. */
export async function readRounds(checking: Checking) {
  return (await readStored(pathOf(checking), roundsSchema)) ?? [];
}

export async function recordRound(checking: Checking, commit: string, tree: string, listed: Listed[]): Promise<void> {
  if (!listed.some(({ outcome }) => outcome === 'failed')) return;
  const tests = redactDeep(listed.map((test) => testSchema.parse(test)));
  const others = (await readRounds(checking)).filter((round) => round.tree !== tree);
  await writeAtomic(pathOf(checking), JSON.stringify([...others, { commit, tree, tests }]));
}

function pathOf({ runtime, jobId, roundsOf = jobId }: Checking): string {
  return join(runtime.paths.logs, roundsOf, 'rounds.json');
}
