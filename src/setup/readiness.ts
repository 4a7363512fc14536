import type { ProviderConfig } from '../../ledger/common.ts';
import { explain } from '../base/errors.ts';
import type { Readiness } from '../providers/contract.ts';
import { type Profile, resolveProvider } from '../providers/profile.ts';
import { choicesFor } from '../providers/profile-schema.ts';
import { loadProvider } from '../providers/registry.ts';
import type { Runtime } from '../system/runtime.ts';

export interface AgentStatus extends Readiness {
  provider: string;
  kind: string;
  /** Its program or key is there, whether or not it works. */
  found: boolean;
}

/** Never throws. With `callServices` off, a cloud worker counts as ready once its key is there. */
export async function statusOf(config: ProviderConfig, runtime: Runtime, callServices = true): Promise<AgentStatus> {
  const identity = { provider: config.name, kind: config.kind };
  try {
    const provider = await loadProvider(config.kind);
    const problem = await provider.missing(config, runtime.env);
    if (problem) return { ...identity, found: false, ready: false, problem };
    const mayAsk = callServices || provider.runs === 'locally';
    return { ...identity, found: true, ...(mayAsk ? await provider.detect(config, runtime) : { ready: true }) };
  } catch (error) {
    return { ...identity, found: true, ready: false, problem: explain(error).message };
  }
}

/** Every provider that a task could name under this profile. */
export function surveyAgents(profile: Profile, runtime: Runtime): Promise<AgentStatus[]> {
  const configs = choicesFor(profile, 'worker').flatMap((name) => resolveProvider(profile, 'worker', name) ?? []);
  return Promise.all(configs.map((config) => statusOf(config, runtime)));
}

/** Shown wherever agy fills a role. */
export const AGY_NOTICE =
  'Google is reported not to support agy under third-party agents on consumer sign-ins. To be safe, give agy an API ' +
  'key (name GEMINI_API_KEY in the profile, and set "modelProvider": "gemini" in its settings), or choose another ' +
  'verifier: `dev-triangle setup --verifier codex`, or claude, or gemini.';

export function usesAntigravity(profile: Profile): boolean {
  return [resolveProvider(profile, 'worker'), resolveProvider(profile, 'verifier')].some(
    (config) => config?.kind === 'antigravity',
  );
}
