import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { readUntrusted } from '../../base/files.ts';
import { tryParseJson } from '../../base/json.ts';

const MAX_LOG_BYTES = 64 * 2 ** 20;
const TOOL_RESULT = /"type":"\w+_call_output"/;

const openingSchema = z.object({ thread_id: z.string() });

/**
 * What the tools of a session returned to the model, as lines of JSON. Codex prints no event for a command that fails
 * at once on what looks like a sandbox's refusal, so that output is only in the log which it keeps for resuming.
 */
export async function toolResultsOf(codexHome: string, firstEvent: string): Promise<string[]> {
  const id = openingSchema.safeParse(tryParseJson(firstEvent)).data?.thread_id;
  if (!id) return [];
  const sessions = join(codexHome, 'sessions');
  const name = (await readdir(sessions, { recursive: true })).find((each) => each.endsWith(`${id}.jsonl`));
  const log = name && (await readUntrusted(join(sessions, name), MAX_LOG_BYTES));
  return log ? log.split('\n').filter((line) => TOOL_RESULT.test(line)) : [];
}
