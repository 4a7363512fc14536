import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import type { ProviderConfig } from '../../ledger/common.ts';
import { ifExists, readText, writeAtomic } from '../base/files.ts';
import { ensureHome, type HomePaths } from '../base/home.ts';
import { tryParseJson } from '../base/json.ts';
import type { Runtime } from '../system/runtime.ts';
import { loadProvider } from './registry.ts';
import { type AgentStatus, statusOf } from './status.ts';

/** These take seconds, and the network, to say whether they can work. The others are asked each time. */
const SLOW_TO_ASK = ['gemini', 'antigravity'];
const REMEMBERED_MS = 24 * 3_600_000;
const PATIENCE_MS = 15_000;
const MAX_BYTES = 2 ** 16;

const statusSchema = z.object({
  provider: z.string(),
  kind: z.string(),
  found: z.boolean(),
  state: z.enum(['ready', 'installed', 'not ready']),
  ready: z.boolean().optional(),
  signedIn: z.boolean().optional(),
  problem: z.string().optional(),
});

/** `statusOf` for a caller that has to answer at once. With `hopeful`, one that was not ready is asked again. */
export async function quickStatus(config: ProviderConfig, runtime: Runtime, hopeful: boolean): Promise<AgentStatus> {
  const ask = () => statusOf(config, runtime, { timeoutMs: PATIENCE_MS });
  // What is remembered is about the stored sign-in, and says nothing of a key.
  const isWorthKeeping = SLOW_TO_ASK.includes(config.kind) && config.env.length === 0;
  if (!isWorthKeeping || (await (await loadProvider(config.kind)).missing(config, runtime.env))) return ask();

  const path = pathOf(runtime.paths, config.kind);
  const age = Date.now() - ((await ifExists(stat(path)))?.mtimeMs ?? 0);
  const text = age > REMEMBERED_MS ? undefined : await readText(path, MAX_BYTES);
  const remembered = statusSchema.safeParse(tryParseJson(text ?? '')).data;
  if (remembered && (remembered.ready !== false || !hopeful)) return remembered;
  const status = await ask();
  await ensureHome(runtime.paths);
  await writeAtomic(path, JSON.stringify(status));
  return status;
}

/** For whoever has learnt better: a run that was refused, or a full examination. */
export async function forgetStatus(paths: HomePaths, kind: string): Promise<void> {
  if (SLOW_TO_ASK.includes(kind)) await ifExists(rm(pathOf(paths, kind)));
}

function pathOf({ cache }: HomePaths, kind: string): string {
  return join(cache, `agent-${kind}.json`);
}
