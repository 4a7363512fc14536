import { type Env, homePaths } from '../base/home.ts';
import { loadProfile, providersInRoles } from '../providers/profile.ts';

/** The kinds of provider whose tools are worth a client's context. The others' tools still answer when called. */
export async function listedKinds(env: Env): Promise<string[]> {
  const profile = await loadProfile({ env, paths: homePaths(env) });
  // Google has closed Jules, so with no profile its tools are only for someone who has a key or another address.
  if (!profile.worker) return env.JULES_API_KEY || env.JULES_BASE_URL ? ['jules', 'antigravity'] : ['antigravity'];
  return [...providersInRoles(profile), ...Object.values(profile.providers)].map(({ kind }) => kind);
}
