import type { ProviderConfig } from '../../ledger/common.ts';
import { type Profile, resolveProvider } from '../providers/profile.ts';
import {
  type Ask,
  callingAgent,
  type Proposal,
  proposeVerifier,
  proposeWorker,
  withOwnKey,
} from '../providers/proposal.ts';
import type { Runtime } from '../system/runtime.ts';
import { ORCHESTRATOR_CLIENTS, type OrchestratorName } from './clients/clients.ts';
import { registeredWith } from './registered.ts';
import { CONTROL_SERVER } from './servers.ts';

/**
 * Gives each open role to the agent that a task would get now. Where none can work, one that is installed is named, so
 * that its problem is shown. With none installed, the role stays open.
 */
export async function fillRoles(open: Profile, examine: Ask, runtime: Runtime): Promise<Profile> {
  const profile = { ...open };
  const ask = asDefinedIn(open, examine);
  const nameOf = ({ config, passedOver }: Proposal) => config?.name ?? passedOver[0]?.provider;
  const orchestrator = open.orchestrator ?? callingAgent(runtime) ?? (await likelyClient(ask, runtime));
  profile.worker ??= nameOf(await proposeWorker(orchestrator, ask));
  const worker = resolveProvider(profile, 'worker');
  profile.verifier ??= nameOf(await proposeVerifier({ worker, orchestrator }, ask));
  return { ...profile, orchestrator };
}

/** Where no agent can work with a stored sign-in: the first that can with its vendor's key from the environment. */
export async function agentWithKey(open: Profile, examine: Ask, runtime: Runtime): Promise<ProviderConfig | undefined> {
  const orchestrator = open.orchestrator ?? callingAgent(runtime);
  const { config, passedOver } = await proposeWorker(orchestrator, asDefinedIn(open, examine));
  const builtIn = passedOver.filter(({ provider }) => !(provider in open.providers));
  return config ? undefined : withOwnKey(builtIn, examine, runtime.env);
}

/** A profile may give a built-in agent's name to a provider of its own. */
function asDefinedIn(profile: Profile, examine: Ask): Ask {
  return (config) => {
    const defined = resolveProvider(profile, 'worker', config.name);
    return examine(defined && defined.name in profile.providers ? defined : config);
  };
}

/** A desktop app may have a control plane already, and no command on PATH. */
async function likelyClient(ask: Ask, { env }: Runtime): Promise<OrchestratorName | 'other'> {
  const { config, passedOver } = await proposeWorker(undefined, ask);
  const installed = [config?.kind, ...passedOver.map(({ kind }) => kind)];
  const [onPath] = installed.flatMap((kind) => ORCHESTRATOR_CLIENTS.filter((name) => name === kind));
  if (onPath) return onPath;
  for (const name of ORCHESTRATOR_CLIENTS) {
    if ((await registeredWith(name, env)).servers.has(CONTROL_SERVER)) return name;
  }
  return 'other';
}
