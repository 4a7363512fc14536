import type { Env } from '../base/home.ts';
import { createRuntime, type Runtime } from '../system/runtime.ts';

/** The runtime that the environment asks for. Nothing else of this folder is loaded unless that is a team's. */
export async function openRuntime(env: Env = process.env, clientName?: string): Promise<Runtime> {
  const local = createRuntime(env, clientName);
  return env.DEV_TRIANGLE_DATABASE_URL?.trim() ? (await import('./join.ts')).joinTeam(local) : local;
}
