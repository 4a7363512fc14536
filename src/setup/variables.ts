import type { Env } from '../base/home.ts';
import type { Profile } from '../providers/profile.ts';
import { loadProvider, PROVIDER_KINDS } from '../providers/registry.ts';
import { narrowEnvironment } from '../system/environment.ts';
import { isInTeam, TEAM_URL } from '../system/team-url.ts';
import type { ServerName } from './servers.ts';

/** DEV_TRIANGLE_HANDOFF is how a control plane knows that a worker started it. */
const OWN = ['DEV_TRIANGLE_PROFILE', 'DEV_TRIANGLE_MAX_WAIT_SEC', 'DEV_TRIANGLE_HANDOFF', TEAM_URL];
/** For a member whose URL leaves these out. */
const FOR_A_TEAM = ['PGUSER', 'PGPASSWORD', 'PGPASSFILE', 'PGSSLMODE'];
const FOR_PLANS = ['OVERSEER_BASE_PATH', 'OVERSEER_CONFIG_PATH', 'OVERSEER_ENV'];
const FOR_MODELS = ['SYSML_LIBRARY_PATH', 'SYSMEDGRAPH_STORAGE_ROOT', 'SYSMLEDGRAPH_STORAGE_ROOT'];
const FOR_PUSHING = ['SSH_AUTH_SOCK', 'GH_TOKEN', 'GITHUB_TOKEN', 'GH_HOST'];
/** Often set later than setup runs: on another network, say. */
const NETWORK = ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY', 'NODE_EXTRA_CA_CERTS'];
const PASSED_BY_EVERY_CLIENT = /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LC_ALL)$/i;

/** The names of the variables that a server has to see. A task may name any provider, so all of them count. */
export async function variablesToForward(
  server: ServerName,
  profile: Profile,
  env: Env,
  extra: readonly string[] = [],
): Promise<string[]> {
  // It starts no job, so it has no use for a key.
  if (server === 'sysmledgraph') return FOR_MODELS;
  const providers = await Promise.all(PROVIDER_KINDS.map(loadProvider));
  const names = [
    ...(await keysOf(profile)),
    ...extra,
    ...OWN,
    ...(isInTeam(env) ? FOR_A_TEAM.filter((name) => env[name]) : []),
    ...(server === 'overseer' ? FOR_PLANS : []),
    ...FOR_MODELS,
    ...FOR_PUSHING,
    ...providers.flatMap(({ settings }) => settings),
    ...NETWORK,
    ...Object.keys(narrowEnvironment(env)).sort(),
  ];
  return [...new Set(names)].filter((name) => !PASSED_BY_EVERY_CLIENT.test(name));
}

/** The variables without which one of the providers cannot work. */
export async function keysOf(profile: Profile): Promise<string[]> {
  const providers = await Promise.all(PROVIDER_KINDS.map(loadProvider));
  return [...providers.flatMap(({ keys }) => keys), ...Object.values(profile.providers).flatMap(({ env }) => env)];
}
