import * as z from 'zod';
import type { ProviderConfig } from '../../ledger/common.ts';
import { parseJsonConfig } from '../base/config.ts';
import { TriangleError } from '../base/errors.ts';
import { readText } from '../base/files.ts';
import { userPath } from '../base/home.ts';
import { packagePath } from '../base/install.ts';
import type { Runtime } from '../system/runtime.ts';
import type { Role } from './contract.ts';
import { PROVIDER_KINDS } from './registry.ts';

const MAX_PROFILE_BYTES = 2 ** 18;

const profileSchema = z.strictObject({
  schemaVersion: z.literal(1),
  name: z.string(),
  orchestrator: z.string(),
  worker: z.string(),
  verifier: z.string(),
  maxParallel: z.int().min(1).max(64).default(4),
  providers: z
    .record(
      z.string(),
      z.strictObject({
        kind: z.enum(PROVIDER_KINDS),
        command: z.array(z.string()).optional(),
        args: z.array(z.string()).optional(),
        model: z.string().optional(),
        env: z.array(z.string()).default([]),
      }),
    )
    .default({}),
});
export type Profile = z.infer<typeof profileSchema>;

/** The profile in force: DEV_TRIANGLE_PROFILE, else the one that `setup` saved, else the default. */
export async function loadProfile({ env, paths }: Runtime): Promise<Profile> {
  const candidates = env.DEV_TRIANGLE_PROFILE
    ? [packagePath('profiles', `${env.DEV_TRIANGLE_PROFILE}.json`), userPath(env.DEV_TRIANGLE_PROFILE)]
    : [paths.profile, packagePath('profiles', 'codex-jules-antigravity.json')];
  for (const path of candidates) {
    const text = await readText(path, MAX_PROFILE_BYTES);
    if (text !== undefined) return parseJsonConfig(profileSchema, text, { where: path, code: 'invalid_profile' });
  }
  throw new TriangleError('invalid_profile', 'DEV_TRIANGLE_PROFILE names no shipped profile and no file. Correct it.');
}

/** The provider called `name`, or the profile's choice for the role. Undefined for `none`. */
export function resolveProvider(profile: Profile, role: Role, name = profile[role]): ProviderConfig | undefined {
  if (name === 'none') return undefined;
  const defined = Object.hasOwn(profile.providers, name) && profile.providers[name];
  if (defined) return { name, ...defined };
  if (name !== 'command' && PROVIDER_KINDS.includes(name)) return { name, kind: name, env: [] };
  throw new TriangleError('unknown_provider', `${name} is not a ${role} of this profile. Choose another.`);
}
