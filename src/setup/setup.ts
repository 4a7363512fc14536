import { packagePath } from '../base/install.ts';
import type { Profile } from '../providers/profile.ts';
import { loadProvider } from '../providers/registry.ts';
import type { AgentStatus } from '../providers/status.ts';
import type { Runtime } from '../system/runtime.ts';
import { isInTeam, TEAM_URL } from '../system/team-url.ts';
import { toolsByDefault, toolsUnder } from './approval.ts';
import { type Change, type Edit, planChanges } from './changes.ts';
import { chooseProfile } from './choose-profile.ts';
import { CLIENTS, ORCHESTRATOR_CLIENTS } from './clients/clients.ts';
import type { SetupOptions } from './options.ts';
import { usesAntigravity } from './readiness.ts';
import { asRegistered, registeredWith } from './registered.ts';
import { commandLine, neededSetting, register, unregister } from './registration.ts';
import { CONTROL_SERVER, isOurs, launchOf, OPTIONAL_SERVERS, REPORT_SERVER, SERVER_NAMES } from './servers.ts';
import { variablesToForward } from './variables.ts';

const ASKS_FIRST =
  'Your client will ask before it lands, accepts a risk or publishes. With --approve-all it does so unasked.';

export interface Plan {
  profile?: Profile;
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
  let isNarrowed = false;

  for (const name of ORCHESTRATOR_CLIENTS) {
    const { servers } = await registeredWith(name, env);
    // An entry that is left behind would go on starting an older program on the same ledger.
    if (name !== profile.orchestrator && !options.client?.includes(name) && !servers.has(CONTROL_SERVER)) continue;
    const extras = OPTIONAL_SERVERS.filter((server) => options[server] || isOurs(servers.get(server) ?? {}));
    for (const server of [CONTROL_SERVER, ...extras] as const) {
      const approved = options.approval
        ? toolsUnder(options.approval, server)
        : await toolsByDefault(CLIENTS[name], server, servers.get(server) ?? {}, env);
      isNarrowed ||= approved !== undefined && (options.approval ?? 'routine') === 'routine';
      const wishes = { forward: await variablesToForward(server, profile, env, options.forward), approved };
      edits.push(...register(CLIENTS[name], server, launchOf(server, runtime), wishes, env));
    }
    edits.push(...neededSetting(CLIENTS[name], true, env));
  }
  if (usesAntigravity(profile) || (await registeredWith('antigravity', env)).servers.has(REPORT_SERVER)) {
    const wishes = { forward: [], approved: toolsUnder('all', REPORT_SERVER) };
    edits.push(...register(CLIENTS.antigravity, REPORT_SERVER, launchOf(REPORT_SERVER, runtime), wishes, env));
  }

  changes.push(...(await planChanges(edits, env)));
  return {
    profile,
    agents,
    changes,
    notes: [
      ...notes,
      ...aboutProfile,
      ...(isNarrowed ? [ASKS_FIRST] : []),
      ...(await cautions(profile, agents, runtime)),
    ],
  };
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
    if (!problem) edits.push(...neededSetting(CLIENTS[name], false, env));
  }
  notes.push(`Your profile and jobs stay in ${paths.home}.`);
  return { agents: [], changes: await planChanges(edits, env), notes };
}

async function cautions(profile: Profile, agents: AgentStatus[], { env }: Runtime): Promise<string[]> {
  const chosen = agents.filter(({ provider }) => [profile.worker, profile.verifier].flat().includes(provider));
  // A member's agents are the runners'.
  const unready = isInTeam(env) ? [] : chosen.filter(({ ready }) => ready === false);
  const providers = await Promise.all(chosen.map(({ kind }) => loadProvider(kind)));
  const client = agents.find(({ provider }) => provider === profile.orchestrator);
  return [
    ...unready.map(({ provider, problem }) => `${provider} is not ready. ${problem}`),
    client?.found === false && !unready.includes(client) && `${client.provider}, the orchestrator, is not on PATH.`,
    profile.orchestrator === 'other' && 'Give your MCP client the entry that `dev-triangle setup --print` shows.',
    isInTeam(env) && `Start your client where ${TEAM_URL} is set. It holds a password, so setup writes it to no file.`,
    env.DEV_TRIANGLE_PROFILE && 'DEV_TRIANGLE_PROFILE is set, and overrides the saved profile wherever it is.',
    /[/\\]_npx[/\\]/.test(packagePath()) &&
      "This copy is in npx's cache, which npm may empty. Install it with `npm install -g`, and run setup again.",
    ...new Set(providers.map(({ caution }) => caution)),
  ].filter((note): note is string => typeof note === 'string' && note !== '');
}
