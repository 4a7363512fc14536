import { sha256 } from '../../base/text.ts';
import type { Runtime } from '../../system/runtime.ts';
import type { TeamRuntime } from '../../team/join.ts';

export type RunnersView = Awaited<ReturnType<typeof runnersView>>;

/** Without a team there is no list, not even an empty one. */
export async function runnersView(runtime: Runtime) {
  return isTeam(runtime) ? (await import('../../team/runners.ts')).listRunners(runtime) : { runners: undefined };
}

/** Differs whenever a runner has come, gone or begun to drain, none of which changes a record. */
export async function rosterVersion(runtime: Runtime): Promise<string | undefined> {
  if (!isTeam(runtime)) return undefined;
  const runners = await (await import('../../team/roster.ts')).readRoster(runtime.database);
  return sha256(runners.map(({ id, state }) => id + state).join()).slice(0, 12);
}

function isTeam(runtime: Runtime): runtime is TeamRuntime {
  return runtime.team !== undefined;
}
