import { migrateHome } from '../system/migrate-home.ts';
import type { Runtime } from '../system/runtime.ts';
import { dispatch } from './dispatch.ts';
import { isInsideWorker } from './queue.ts';
import { type Scope, takeInReports } from './reports.ts';
import { wakeStranded } from './shutdown.ts';

const housekeeping = new WeakMap<Runtime, Promise<void>>();

/** One pass of the scheduler. There is no daemon, so it runs in whichever process makes a request or reads. */
export async function wake(runtime: Runtime, scope: Scope): Promise<void> {
  if (!housekeeping.has(runtime)) housekeeping.set(runtime, keepHouse(runtime));
  await housekeeping.get(runtime);
  await takeInReports(runtime, scope);
  await dispatch(runtime);
}

/** These chores mend states that no new job can get into, so once in a process is enough. */
async function keepHouse(runtime: Runtime): Promise<void> {
  if (isInsideWorker(runtime.env) || runtime.team) return;
  await migrateHome(runtime).catch((err) => runtime.log('warn', 'could not migrate the home folder', { err }));
  await wakeStranded(runtime).catch((err) => runtime.log('warn', 'could not wake a task', { err }));
}
