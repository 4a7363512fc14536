import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import type { ProviderConfig } from '../../ledger/common.ts';
import { ifExists, writeAtomic } from '../base/files.ts';
import { ensureHome, type HomePaths } from '../base/home.ts';
import { readStored } from '../base/json.ts';
import type { Runtime } from '../system/runtime.ts';
import { loadProvider } from './registry.ts';
import { type AgentStatus, statusOf } from './status.ts';

const REMEMBERED_MS = 24 * 3_600_000;
const PATIENCE_MS = 15_000;

const statusSchema = z.object({
  provider: z.string(),
  kind: z.string(),
  found: z.boolean(),
  state: z.enum(['ready', 'installed', 'not ready']),
  ready: z.boolean().optional(),
  signedIn: z.boolean().optional(),
  problem: z.string().optional(),
});

/** `statusOf`, but an agent that is slow to detect is asked once a day. With `hopeful`, only a yes is reused. */
export async function quickStatus(config: ProviderConfig, runtime: Runtime, hopeful: boolean): Promise<AgentStatus> {
  const ask = () => statusOf(config, runtime, { timeoutMs: PATIENCE_MS });
  const agent = await loadProvider(config.kind);
  // What is remembered is about the stored sign-in, so it does not hold for a provider that is given a key.
  const isWorthKeeping = agent.runs === 'locally' && agent.isSlowToDetect && config.env.length === 0;
  if (!isWorthKeeping || (await agent.missing(config, runtime.env))) return ask();

  const path = pathOf(runtime.paths, config.kind);
  const age = Date.now() - ((await ifExists(stat(path)))?.mtimeMs ?? 0);
  const remembered = age > REMEMBERED_MS ? undefined : await readStored(path, statusSchema);
  if (remembered && (remembered.ready !== false || !hopeful)) return remembered;
  const status = await ask();
  await ensureHome(runtime.paths);
  await writeAtomic(path, JSON.stringify(status));
  return status;
}

/** Drops the remembered status, after a run's sign-in was refused or when the agent is examined anew. */
export async function forgetStatus(paths: HomePaths, kind: string): Promise<void> {
  await ifExists(rm(pathOf(paths, kind)));
}

function pathOf({ cache }: HomePaths, kind: string): string {
  return join(cache, `agent-${kind}.json`);
}
