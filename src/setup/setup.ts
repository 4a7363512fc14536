import { packagePath } from '../base/install.ts';
import { AGY_NOTICE } from '../providers/antigravity/notice.ts';
import type { FullProfile, Profile } from '../providers/profile.ts';
import type { AgentStatus } from '../providers/status.ts';
import type { Runtime } from '../system/runtime.ts';
import { type Change, type Edit, planChanges } from './changes.ts';
import { chooseProfile, type ProfileChoices } from './choose-profile.ts';
import { CLIENTS, ORCHESTRATOR_CLIENTS, type OrchestratorName } from './clients/clients.ts';
import { usesAntigravity } from './readiness.ts';
import { asRegistered, registeredWith } from './registered.ts';
import { commandLine, isApprovalDecided, register, unregister } from './registration.ts';
import { CONTROL_SERVER, isOurs, launchOf, OPTIONAL_SERVERS, REPORT_SERVER, SERVER_NAMES } from './servers.ts';
import { variablesToForward } from './variables.ts';

export interface SetupOptions extends ProfileChoices {
  /** Clients to register with, besides the orchestrator. */
  client?: OrchestratorName[];
  overseer?: boolean;
  sysmledgraph?: boolean;
  forward?: string[];
  approve?: boolean;
}

export interface Plan {
  profile?: FullProfile;
  agents: AgentStatus[];
  changes: Change[];
  notes: string[];
}

/** What `setup` would do. Every file is read and every edit tried here, so a bad file stops it before any write. */
export async function planSetup(options: SetupOptions, shell: Runtime): Promise<Plan> {
  const { runtime, notes } = await asRegistered(shell);
  const { env } = runtime;
  const { profile, agents, changes, notes: aboutProfile } = await chooseProfile(options, runtime);
  const edits: Edit[] = [];

  for (const name of ORCHESTRATOR_CLIENTS) {
    const { servers } = await registeredWith(name, env);
    // An entry that is left behind would go on starting an older program on the same ledger.
    if (name !== profile.orchestrator && !options.client?.includes(name) && !servers.has(CONTROL_SERVER)) continue;
    const extras = OPTIONAL_SERVERS.filter((server) => options[server] || isOurs(servers.get(server) ?? {}));
    for (const server of [CONTROL_SERVER, ...extras] as const) {
      const approve = options.approve ?? (isApprovalDecided(CLIENTS[name], servers.get(server)) ? undefined : true);
      const wishes = { forward: await variablesToForward(server, profile, env, options.forward), approve };
      edits.push(...register(CLIENTS[name], server, launchOf(server, runtime), wishes, env));
    }
  }
  if (usesAntigravity(profile) || (await registeredWith('antigravity', env)).servers.has(REPORT_SERVER)) {
    const wishes = { forward: [], approve: true };
    edits.push(...register(CLIENTS.antigravity, REPORT_SERVER, launchOf(REPORT_SERVER, runtime), wishes, env));
  }

  changes.push(...(await planChanges(edits, env)));
  return { profile, agents, changes, notes: [...notes, ...aboutProfile, ...cautions(profile, agents, runtime)] };
}

/** What `setup --remove` would do. The profile, the ledger and other programs' entries stay. */
export async function planRemoval({ env, paths }: Runtime): Promise<Plan> {
  const edits: Edit[] = [];
  const notes: string[] = [];
  for (const name of [...ORCHESTRATOR_CLIENTS, 'antigravity'] as const) {
    const { path, servers, problem } = await registeredWith(name, env);
    if (problem) notes.push(`${CLIENTS[name].label} was passed over. ${problem}`);
    for (const server of SERVER_NAMES) {
      const entry = servers.get(server);
      if (entry && isOurs(entry)) edits.push(...unregister(CLIENTS[name], server, env));
      else if (entry) notes.push(`${server} stays in ${path}, as it starts another program: ${commandLine(entry)}`);
    }
  }
  notes.push(`Your profile and jobs stay in ${paths.home}.`);
  return { agents: [], changes: await planChanges(edits, env), notes };
}

function cautions(profile: Profile, agents: AgentStatus[], { env }: Runtime): string[] {
  const unready = agents.filter(
    ({ provider, ready }) => ready === false && [profile.worker, profile.verifier].includes(provider),
  );
  const client = agents.find(({ provider }) => provider === profile.orchestrator);
  return [
    ...unready.map(({ provider, problem }) => `${provider} is not ready. ${problem}`),
    client?.found === false && !unready.includes(client) && `${client.provider}, the orchestrator, is not on PATH.`,
    profile.orchestrator === 'other' && 'Give your MCP client the entry that `dev-triangle setup --print` shows.',
    env.DEV_TRIANGLE_PROFILE && 'DEV_TRIANGLE_PROFILE is set, and overrides the saved profile wherever it is.',
    /[/\\]_npx[/\\]/.test(packagePath()) &&
      "This copy is in npx's cache, which npm may empty. Install it with `npm install -g`, and run setup again.",
    usesAntigravity(profile) && AGY_NOTICE,
  ].filter((note): note is string => typeof note === 'string' && note !== '');
}
