import { type Profile, resolveProvider } from '../providers/profile.ts';
import { type Ask, callingAgent, proposeVerifier, proposeWorker } from '../providers/proposal.ts';
import type { Runtime } from '../system/runtime.ts';
import { ORCHESTRATOR_CLIENTS, type OrchestratorName } from './clients/clients.ts';
import { registeredWith } from './registered.ts';
import { CONTROL_SERVER } from './servers.ts';

/**
 * Gives each open role to the agent that a task would get now. Where none can work, one that is installed is named, so
 * that its problem is shown. With none installed, the role stays open.
 */
export async function fillRoles(open: Profile, examine: Ask, runtime: Runtime): Promise<Profile> {
  const profile = { ...open, providers: { ...open.providers } };
  const ask: Ask = (config) => {
    const defined = resolveProvider(open, 'worker', config.name);
    return examine(defined && defined.name in open.providers ? defined : config);
  };
  const nameOf = ({ config, passedOver }: Awaited<ReturnType<typeof proposeWorker>>) => {
    if (config?.env.length) profile.providers[config.name] ??= { kind: config.kind, env: config.env };
    return config?.name ?? passedOver[0]?.provider;
  };
  const orchestrator = open.orchestrator ?? callingAgent(runtime) ?? (await likelyClient(ask, runtime));
  profile.worker ??= nameOf(await proposeWorker(orchestrator, ask, runtime.env));
  const worker = resolveProvider(profile, 'worker');
  profile.verifier ??= nameOf(await proposeVerifier({ worker, orchestrator }, ask, runtime.env));
  return { ...profile, orchestrator };
}

/** A desktop app may have a control plane already, and no command on PATH. */
async function likelyClient(ask: Ask, { env }: Runtime): Promise<OrchestratorName | 'other'> {
  const { config, passedOver } = await proposeWorker(undefined, ask, env);
  const installed = [config?.kind, ...passedOver.map(({ kind }) => kind)];
  const [onPath] = installed.flatMap((kind) => ORCHESTRATOR_CLIENTS.filter((name) => name === kind));
  if (onPath) return onPath;
  for (const name of ORCHESTRATOR_CLIENTS) {
    if ((await registeredWith(name, env)).servers.has(CONTROL_SERVER)) return name;
  }
  return 'other';
}
