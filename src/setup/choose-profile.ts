import { pathToFileURL } from 'node:url';
import { checkConfig } from '../base/config.ts';
import { hasCode, TriangleError } from '../base/errors.ts';
import { readBytes } from '../base/files.ts';
import { ensureHome } from '../base/home.ts';
import { packagePath } from '../base/install.ts';
import { activeProfile, namedProfile, type Profile } from '../providers/profile.ts';
import { profileSchema } from '../providers/profile-schema.ts';
import type { Runtime } from '../system/runtime.ts';
import { type Change, planChanges } from './changes.ts';
import { ORCHESTRATOR_CLIENTS } from './clients/clients.ts';
import { type AgentStatus, surveyAgents } from './readiness.ts';
import { registeredWith } from './registered.ts';
import { CONTROL_SERVER } from './servers.ts';
import { backUp, writeSettings } from './settings/file.ts';
import { isSame, recordAt } from './settings/tree.ts';

export const ROLES = ['orchestrator', 'worker', 'verifier'] as const;
const MAX_REPLACED_BYTES = 2 ** 26;

type Roles = Record<(typeof ROLES)[number], string>;
export type ProfileChoices = Partial<Roles> & { profile?: string };

interface Chosen {
  profile: Profile;
  agents: AgentStatus[];
  /** What it takes to save the profile. */
  changes: Change[];
}

/** The profile that was asked for, else the one in force, else the best that the installed agents allow. */
export async function chooseProfile(choices: ProfileChoices, runtime: Runtime): Promise<Chosen> {
  const { profile: base, source } = choices.profile
    ? { ...(await namedProfile(choices.profile, '--profile')), source: 'flag' }
    : await activeProfile(runtime);
  const asked = Object.fromEntries(ROLES.flatMap((role) => (choices[role] ? [[role, choices[role]]] : [])));
  const withChoices = withRoles(base, asked);
  const agents = await surveyAgents(base, runtime);
  const profile =
    source === 'default'
      ? withRoles(base, propose(agents, pick(withChoices, asked), await clientInUse(runtime)))
      : withChoices;

  // A variable may be set for this shell alone, so it is no reason to replace the saved profile.
  const mayReplace = source === 'flag' || Object.keys(asked).length > 0;
  const changes =
    source === 'saved' ? await amendSaved(base, profile, runtime) : await saveWhole(profile, mayReplace, runtime);
  return { profile, agents, changes };
}

/** Agents that work come before those that are only installed, and a second opinion before the worker's own. */
export function propose(agents: AgentStatus[], given: Partial<Roles> = {}, client = 'other'): Roles {
  const first = (...names: string[]) => {
    const found = names.flatMap((name) => agents.filter((agent) => agent.provider === name && agent.found));
    return (found.find((agent) => agent.ready) ?? found[0])?.provider;
  };
  const orchestrator = given.orchestrator ?? first(...ORCHESTRATOR_CLIENTS) ?? client;
  const worker = given.worker ?? first('jules', 'gemini', orchestrator, 'codex', 'claude', 'antigravity');
  if (!worker) {
    throw new TriangleError(
      'no_agent_found',
      'No agent was found. Install Codex, Claude Code, Gemini CLI or agy, or set JULES_API_KEY, and run setup again. ' +
        'To go ahead without one, name a profile: `dev-triangle setup --profile codex-only`.',
    );
  }
  const reviewers = ['antigravity', ...ORCHESTRATOR_CLIENTS].sort(
    (a, b) => Number(a === worker) - Number(b === worker),
  );
  return { orchestrator, worker, verifier: given.verifier ?? first(...reviewers) ?? 'none' };
}

/** The first client that has a control plane already. A desktop app may have one, and no command on PATH. */
async function clientInUse({ env }: Runtime): Promise<string | undefined> {
  for (const name of ORCHESTRATOR_CLIENTS) {
    if ((await registeredWith(name, env)).servers.has(CONTROL_SERVER)) return name;
  }
  return undefined;
}

function withRoles(base: Profile, roles: Partial<Roles>): Profile {
  const profile = checkConfig(
    profileSchema,
    { ...base, ...roles },
    { where: 'That choice', code: 'invalid_arguments' },
  );
  return base.name === nameFor(base) ? { ...profile, name: nameFor(profile) } : profile;
}

function nameFor({ orchestrator, worker, verifier }: Roles): string {
  const isOneAgent = orchestrator === worker && worker === verifier;
  return (isOneAgent ? `${worker}-only` : `${orchestrator}-${worker}-${verifier}`).slice(0, 100);
}

function pick(profile: Profile, wanted: object): Partial<Roles> {
  return Object.fromEntries(Object.entries(profile).filter(([key]) => key in wanted));
}

/** Changes single values, so that the comments and the layout of a profile that the user has edited stay. */
function amendSaved(saved: Profile, profile: Profile, { paths, env }: Runtime): Promise<Change[]> {
  const changed = (['name', ...ROLES] as const).filter((key) => saved[key] !== profile[key]);
  const edits = changed.map((key) => ({
    path: paths.profile,
    describe: () => `set ${key} to ${profile[key]}`,
    apply(settings: unknown) {
      const written = Object.keys(recordAt(settings)).find((each) => each.trim().toLowerCase() === key) ?? key;
      return { ...recordAt(settings), [written]: profile[key] };
    },
  }));
  return planChanges(edits, env);
}

async function saveWhole(profile: Profile, mayReplace: boolean, { paths }: Runtime): Promise<Change[]> {
  const path = paths.profile;
  const bytes = await readBytes(path, MAX_REPLACED_BYTES);
  const content = { ...profile, $schema: pathToFileURL(packagePath('profiles', 'profile.schema.json')).href };
  if (bytes && (!mayReplace || (await holds(path, content)))) return [];
  const perform = async () => {
    await ensureHome(paths);
    const backup = bytes && (await backUp(path, bytes));
    await writeSettings({ path, bytes }, `${JSON.stringify(content, null, 2)}\n`);
    return backup;
  };
  return [{ path, actions: [`save the profile ${profile.name}`], perform }];
}

async function holds(path: string, profile: Profile): Promise<boolean> {
  try {
    return isSame({ ...(await namedProfile(path, 'The saved profile')).profile, $schema: profile.$schema }, profile);
  } catch (error) {
    if (hasCode(error, 'invalid_profile', 'too_large')) return false;
    throw error;
  }
}
