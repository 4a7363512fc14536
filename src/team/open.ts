import type { Env } from '../base/home.ts';
import { createRuntime, type Runtime } from '../system/runtime.ts';
import { isInTeam } from '../system/team-url.ts';

/** The runtime that the environment asks for. Nothing else of this folder is loaded unless that is a team's. */
export async function openRuntime(env: Env = process.env, clientName?: string): Promise<Runtime> {
  const local = createRuntime(env, clientName);
  return isInTeam(env) ? (await import('./join.ts')).joinTeam(local) : local;
}
