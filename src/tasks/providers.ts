import type { ProviderConfig } from '../../ledger/common.ts';
import { TriangleError } from '../base/errors.ts';
import type { Role } from '../providers/contract.ts';
import { type Profile, resolveProvider } from '../providers/profile.ts';
import { findChoice, NO_VERIFIER } from '../providers/profile-schema.ts';
import {
  askingOnce,
  billedByKey,
  callingAgent,
  noAgent,
  proposeVerifier,
  proposeWorker,
  withOwnKey,
} from '../providers/proposal.ts';
import { loadProvider } from '../providers/registry.ts';
import { quickStatus } from '../providers/remembered-status.ts';
import type { Runtime } from '../system/runtime.ts';
import type { Team } from '../system/team.ts';

const WITHOUT_REVIEW = 'To rely on the checks alone, choose the verifier "none" (--verifier none).';

/**
 * The provider that was named, else the profile's, else the best one installed. A chosen one is never swapped for
 * another: if it is missing, that is an error before any time is spent. A verifier is proposed to suit `worker`.
 */
export async function readyProvider(
  runtime: Runtime,
  profile: Profile,
  role: Role,
  name: string | undefined,
  worker?: ProviderConfig,
): Promise<ProviderConfig | undefined> {
  if (runtime.team) return runnersProvider(runtime.team, profile, role, name);
  if ((name ?? profile[role]) === undefined) return installedAgent(runtime, role, worker);
  const config = resolveProvider(profile, role, name);
  const problem = config && (await (await loadProvider(config.kind)).missing(config, runtime.env));
  if (!problem) return config;
  const instead = role === 'verifier' ? WITHOUT_REVIEW : '`dev-triangle setup` chooses among the agents that you have.';
  throw new TriangleError(`${role}_unavailable`, `The ${role} ${config.name} is not ready. ${problem} ${instead}`);
}

/** A member only names a provider. What it runs, and whether it is ready, is for the runner that has it to say. */
async function runnersProvider(team: Team, profile: Profile, role: Role, named = [profile[role]].flat()[0]) {
  if (named === undefined) {
    const next = `Start one with \`dev-triangle runner\`, or name the ${role}.`;
    throw new TriangleError(`${role}_unavailable`, `No runner offers a ${role} for this repository. ${next}`);
  }
  const offered = await team.providerNamed(named.trim());
  if (!offered && findChoice(profile, 'worker', named)) return resolveProvider(profile, role, named);
  if (named.trim().toLowerCase() === NO_VERIFIER) return resolveProvider(profile, role, named);
  const { name, kind } = offered ?? { name: named.trim(), kind: 'command' };
  return resolveProvider({ ...profile, providers: { [name]: { kind, env: [] } } }, role, name);
}

/** What `setup` would have said about these providers, to someone who has never run it. */
export async function cautionsAbout(profile: Profile, configs: (ProviderConfig | undefined)[]): Promise<string[]> {
  if (profile.worker) return [];
  const providers = await Promise.all(configs.flatMap((config) => (config ? loadProvider(config.kind) : [])));
  const keyed = configs.flatMap((config) => (config?.env.length && !profile.providers[config.name] ? config : []));
  return [...new Set([...providers.flatMap(({ caution }) => caution ?? []), ...keyed.map(billedByKey)])];
}

async function installedAgent(runtime: Runtime, role: Role, worker: ProviderConfig | undefined) {
  const orchestrator = callingAgent(runtime);
  const propose = (hopeful: boolean) => {
    const ask = askingOnce((config) => quickStatus(config, runtime, hopeful));
    if (role === 'worker') return proposeWorker(orchestrator, ask);
    return proposeVerifier({ worker, orchestrator }, ask);
  };
  // A remembered "not ready" may pass over one verifier for another. Before a task is refused, each is asked afresh.
  const quick = role === 'verifier' ? await propose(false) : undefined;
  const proposal = quick?.config ? quick : await propose(true);
  if (proposal.config) return proposal.config;
  const ask = (config: ProviderConfig) => quickStatus(config, runtime, true);
  const keyed = role === 'worker' && (await withOwnKey(proposal.passedOver, ask, runtime.env));
  if (keyed) return keyed;
  throw noAgent(role, proposal, role === 'verifier' ? WITHOUT_REVIEW : '');
}
