import { type Profile, providersInRoles, resolveProvider, workersOf } from '../providers/profile.ts';
import { choicesFor } from '../providers/profile-schema.ts';
import { type Ask, askingOnce } from '../providers/proposal.ts';
import { CLOUD_KINDS } from '../providers/registry.ts';
import { forgetStatus } from '../providers/remembered-status.ts';
import { type AgentStatus, statusOf } from '../providers/status.ts';
import type { Runtime } from '../system/runtime.ts';

/** Asks the agents afresh, and has the next task do so too. */
export function examiner(runtime: Runtime, callServices = true): Ask {
  return askingOnce(async (config) => {
    await forgetStatus(runtime.paths, config.kind);
    return statusOf(config, runtime, { callServices });
  });
}

/** Every provider that a task could name under this profile. A cloud worker counts only where the user has chosen it. */
export function surveyAgents(profile: Profile, ask: Ask): Promise<AgentStatus[]> {
  const isChosen = (name: string) => workersOf(profile).includes(name) || name in profile.providers;
  const names = choicesFor(profile, 'worker').filter((name) => isChosen(name) || !CLOUD_KINDS.includes(name));
  return Promise.all(names.flatMap((name) => resolveProvider(profile, 'worker', name) ?? []).map(ask));
}

export function usesAntigravity(profile: Profile): boolean {
  return providersInRoles(profile).some(({ kind }) => kind === 'antigravity');
}
