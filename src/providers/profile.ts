import { dirname, resolve } from 'node:path';
import type { ProviderConfig } from '../../ledger/common.ts';
import { parseJsonConfig } from '../base/config.ts';
import { TriangleError } from '../base/errors.ts';
import { userPath } from '../base/home.ts';
import { tryParseJson } from '../base/json.ts';
import { clip } from '../base/text.ts';
import { locateProfile, readProfileFile, SHIPPED_PROFILES } from '../system/profile-file.ts';
import type { Runtime } from '../system/runtime.ts';
import { ownProfilePath } from '../workspaces/sandbox/setting.ts';
import type { Role } from './contract.ts';
import {
  choicesFor,
  DEFAULT_MAX_PARALLEL,
  type FullProfile,
  findChoice,
  NO_VERIFIER,
  profileSchema,
} from './profile-schema.ts';

export type { FullProfile };

type Roles = Pick<FullProfile, 'orchestrator' | 'worker' | 'verifier'>;

/** Until the user has chosen a profile, its roles are open: proposal.ts fills them for each task. */
export type Profile = Omit<FullProfile, keyof Roles> & Partial<Roles>;

export type ActiveProfile =
  | { profile: FullProfile; source: 'environment' | 'saved'; path: string }
  | { profile: Profile; source: 'default'; path?: undefined };

/** The profile in force: DEV_TRIANGLE_PROFILE, else the one that `setup` saved, else one with open roles. */
export async function loadProfile(runtime: Pick<Runtime, 'env' | 'paths'>): Promise<Profile> {
  return (await activeProfile(runtime)).profile;
}

/** As loadProfile, with where it came from. A profile that cannot be read is an error, never a reason to fall back. */
export async function activeProfile({ env, paths }: Pick<Runtime, 'env' | 'paths'>): Promise<ActiveProfile> {
  const named = env.DEV_TRIANGLE_PROFILE?.trim();
  if (named) return { ...(await namedProfile(named, 'DEV_TRIANGLE_PROFILE')), source: 'environment' };
  const saved = await readProfile(paths.profile);
  if (saved) return { profile: saved, path: paths.profile, source: 'saved' };
  const profile: Profile = {
    schemaVersion: 1,
    name: 'installed-agents',
    maxParallel: DEFAULT_MAX_PARALLEL,
    providers: {},
  };
  return { profile, source: 'default' };
}

/** The profile that may name a program to run outside the sandbox for a task of this repository, if there is one. */
export async function usersOwnProfile(runtime: Pick<Runtime, 'env' | 'paths'>, repoPath?: string) {
  return readProfile(await ownProfilePath(runtime, repoPath));
}

/** A shipped profile or a file. `namedBy` is the variable or flag that named it. */
export async function namedProfile(
  nameOrPath: string,
  namedBy: string,
): Promise<{ profile: FullProfile; path: string }> {
  const { path } = locateProfile(nameOrPath);
  const profile = await readProfile(path);
  if (profile) return { profile, path };
  throw new TriangleError(
    'invalid_profile',
    `${namedBy} is "${clip(nameOrPath, 300)}", which is neither a shipped profile nor a file. ` +
      `Use the path of a profile, or one of ${SHIPPED_PROFILES.join(', ')}.`,
  );
}

/** The names of the profile's workers, in the order in which they take over. None while the role is open. */
export function workersOf({ worker = [] }: Pick<Profile, 'worker'>): string[] {
  return [...new Set([worker].flat())];
}

/** The provider called `name`, or the profile's first choice for the role. Undefined for `none` and for an open role. */
export function resolveProvider(
  profile: Profile,
  role: Role,
  name = [profile[role]].flat()[0],
): ProviderConfig | undefined {
  if (name === undefined) return undefined;
  const choice = findChoice(profile, role, name);
  if (choice === NO_VERIFIER) return undefined;
  if (choice) return { name: choice, ...(profile.providers[choice] ?? { kind: choice, env: [] }) };
  const code = findChoice(profile, 'worker', name) ? 'wrong_role' : 'unknown_provider';
  const allowed = choicesFor(profile, role).join(', ');
  throw new TriangleError(code, `"${clip(name, 100)}" cannot be the ${role}. Choose one of ${allowed}.`);
}

export function providersInRoles(profile: Profile): ProviderConfig[] {
  const workers = workersOf(profile).map((name) => resolveProvider(profile, 'worker', name));
  return [...workers, resolveProvider(profile, 'verifier')].filter((config) => config !== undefined);
}

async function readProfile(path: string): Promise<FullProfile | undefined> {
  const file = await readProfileFile(path);
  if (!file) return undefined;
  const { text, source } = file;
  // The schema is strict, so a file that passes as it stands has nothing to forgive.
  const profile =
    profileSchema.safeParse(parsePlainJson(text)).data ?? (await parseJsonConfig(profileSchema, text, source));
  for (const command of [profile.notify, ...Object.values(profile.providers).map((each) => each.command)]) {
    if (command?.[0]) command[0] = anchored(command[0], dirname(path));
  }
  return profile;
}

/**
 * Reads strict JSON, so that a starting server need not load the parser for comments. That parser must see a key that
 * is given twice, which `JSON.parse` hides: it shows here as more colons in the text than in the value written out.
 */
function parsePlainJson(text: string): unknown {
  const value = tryParseJson(text);
  const colons = (json: string) => json.split(':').length;
  try {
    return value && !text.includes('\\u') && colons(text) === colons(JSON.stringify(value)) ? value : undefined;
  } catch {
    // Nested too deeply to write out, which the other parser reports.
    return undefined;
  }
}

/** Jobs start in many folders, so a program's relative path counts from the profile. A bare name is left to PATH. */
function anchored(program: string, profileFolder: string): string {
  if (/^~[/\\]/.test(program)) return userPath(program);
  return /[/\\]/.test(program) ? resolve(profileFolder, program) : program;
}
