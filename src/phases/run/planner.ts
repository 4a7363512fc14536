import { ownProgram } from '../../base/install.ts';
import { startDetached } from '../../system/detached.ts';
import type { Runtime } from '../../system/runtime.ts';

/** Starts a process that goes on with the run of the plan in `root`. `deaths` counts those in whose place it comes. */
export async function startPlanner({ paths, env }: Runtime, root: string, deaths = 0): Promise<void> {
  const program = ownProgram('planner', root, String(deaths));
  await startDetached({ ...program, cwd: paths.home, env: { ...env, DEV_TRIANGLE_HOME: paths.home } });
}
