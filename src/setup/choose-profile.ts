import { pathToFileURL } from 'node:url';
import { checkConfig } from '../base/config.ts';
import { tolerating } from '../base/errors.ts';
import { readBytes } from '../base/files.ts';
import { ensureHome } from '../base/home.ts';
import { packagePath } from '../base/install.ts';
import {
  activeProfile,
  type FullProfile,
  namedProfile,
  type Profile,
  resolveProvider,
  workersOf,
} from '../providers/profile.ts';
import { NO_VERIFIER, profileSchema } from '../providers/profile-schema.ts';
import { billedByKey, noAgent } from '../providers/proposal.ts';
import { shutdownOf } from '../providers/registry.ts';
import type { AgentStatus } from '../providers/status.ts';
import type { Runtime } from '../system/runtime.ts';
import { isInTeam } from '../system/team-url.ts';
import { type Change, planChanges } from './changes.ts';
import { agentWithKey, fillRoles } from './fill-roles.ts';
import type { SetupOptions } from './options.ts';
import { examiner, surveyAgents } from './readiness.ts';
import { backUp, updateSettings } from './settings/file.ts';
import { isSame, recordAt, withValue } from './settings/tree.ts';

export const ROLES = ['orchestrator', 'worker', 'verifier'] as const;
const MAX_REPLACED_BYTES = 2 ** 26;
const WITHOUT_AGENT = 'To go ahead without one, name a profile: `dev-triangle setup --profile codex-only`.';
const RUNNERS_ROLES =
  "No profile is saved, so your tasks take a runner's worker and verifier. --worker and --verifier choose your own.";

interface Chosen {
  profile: Profile;
  agents: AgentStatus[];
  /** What it takes to save the profile. */
  changes: Change[];
  notes: string[];
}

/** The profile that was asked for, else the one in force, else the best that the installed agents allow. */
export async function chooseProfile(choices: SetupOptions, runtime: Runtime): Promise<Chosen> {
  const { profile: base, source } = choices.profile
    ? { ...(await namedProfile(choices.profile, '--profile')), source: 'flag' as const }
    : await activeProfile(runtime);
  const asked = Object.fromEntries(ROLES.flatMap((role) => (choices[role] ? [[role, choices[role]]] : [])));
  const open = withChoices(base, asked);
  const isGone =
    source === 'saved' &&
    !asked.worker &&
    workersOf(base).length === 1 &&
    (await shutdownOf(resolveProvider(base, 'worker'), runtime.env));
  if (isGone) open.worker = undefined;

  const ask = examiner(runtime);
  // All at once, since the proposal would ask one after another.
  await surveyAgents(open, ask);
  const keyed = open.worker ? undefined : await agentWithKey(open, ask, runtime);
  if (keyed) open.providers = { ...open.providers, [keyed.name]: { kind: keyed.kind, env: keyed.env } };
  const filled = await fillRoles(open, ask, runtime);
  if (isInTeam(runtime.env) && source === 'default' && !asked.worker && !asked.verifier) {
    // A saved worker would be asked of the runners, whatever they have.
    return { profile: { ...open, orchestrator: filled.orchestrator }, agents: [], changes: [], notes: [RUNNERS_ROLES] };
  }
  if (!filled.worker) throw noAgent('worker', { passedOver: [] }, WITHOUT_AGENT);
  const complete = checked({ ...filled, verifier: filled.verifier ?? NO_VERIFIER });
  const isNamedByRoles = source === 'default' || base.name === nameFor(base);
  const profile = isNamedByRoles ? { ...complete, name: nameFor(complete) } : complete;

  // A variable may be set for this shell alone, so it is no reason to replace the saved profile.
  const mayReplace = source === 'flag' || Object.keys(asked).length > 0;
  const changes =
    source === 'saved' ? await amendSaved(base, profile, runtime) : await saveWhole(profile, mayReplace, runtime);
  const notes = [
    ...(isGone ? [`The service behind ${base.worker} has shut down, so ${profile.worker} takes its place.`] : []),
    ...(keyed
      ? [`${billedByKey(keyed)} For a subscription, sign in and take ${keyed.name} out of the profile's "providers".`]
      : []),
  ];
  return { profile, agents: await surveyAgents(profile, ask), changes, notes };
}

/** The profile with these roles, once they are known to be valid. Its open roles stay open. */
function withChoices(base: Profile, asked: SetupOptions): Profile {
  const placeholders = { orchestrator: 'other', worker: 'codex', verifier: NO_VERIFIER };
  const { orchestrator, worker, verifier } = checked({ ...placeholders, ...base, ...asked });
  return {
    ...base,
    ...(asked.orchestrator && { orchestrator }),
    ...(asked.worker && { worker }),
    ...(asked.verifier && { verifier }),
  };
}

function checked(profile: object): FullProfile {
  return checkConfig(profileSchema, profile, { where: 'That choice', code: 'invalid_arguments' });
}

function nameFor(profile: Profile): string {
  const [{ orchestrator, verifier }, [worker]] = [profile, workersOf(profile)];
  const isOneAgent = orchestrator === worker && worker === verifier;
  return (isOneAgent ? `${worker}-only` : `${orchestrator}-${worker}-${verifier}`).slice(0, 100);
}

/** Changes single values, so that the comments and the layout of a profile that the user has edited stay. */
function amendSaved(saved: Profile, profile: FullProfile, { paths, env }: Runtime): Promise<Change[]> {
  const set = (key: string, below: string[], value: unknown, action: string) => ({
    path: paths.profile,
    describe: () => action,
    apply(settings: unknown) {
      const written = Object.keys(recordAt(settings)).find((each) => each.trim().toLowerCase() === key) ?? key;
      return withValue(settings, [written, ...below], value);
    },
  });
  const changed = (['name', ...ROLES] as const).filter((key) => !isSame(saved[key], profile[key]));
  const added = Object.entries(profile.providers).filter(([name]) => !(name in saved.providers));
  const edits = [
    ...changed.map((key) => set(key, [], profile[key], `set ${key} to ${profile[key]}`)),
    ...added.map(([name, provider]) => set('providers', [name], provider, `give ${name} ${provider.env.join(', ')}`)),
  ];
  return planChanges(edits, env);
}

async function saveWhole(profile: FullProfile, mayReplace: boolean, { paths }: Runtime): Promise<Change[]> {
  const path = paths.profile;
  const bytes = await readBytes(path, MAX_REPLACED_BYTES);
  const content = { ...profile, $schema: pathToFileURL(packagePath('profiles', 'profile.schema.json')).href };
  if (bytes && (!mayReplace || (await holds(path, content)))) return [];
  const perform = async () => {
    await ensureHome(paths);
    const backup = bytes && (await backUp(path, bytes));
    await updateSettings(path, () => `${JSON.stringify(content, null, 2)}\n`);
    return backup;
  };
  return [{ path, actions: [`save the profile ${profile.name}`], perform }];
}

async function holds(path: string, profile: FullProfile): Promise<boolean> {
  const saved = await tolerating(['invalid_profile', 'too_large'], namedProfile(path, 'The saved profile'));
  return saved !== undefined && isSame({ ...saved.profile, $schema: profile.$schema }, profile);
}
