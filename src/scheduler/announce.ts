import type { LedgerRecord } from '../../ledger/store.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { ownProgram } from '../base/install.ts';
import { startDetached } from '../system/detached.ts';
import type { Runtime } from '../system/runtime.ts';
import { withoutHelperMark } from './orphans.ts';

/** Set for the programs that a notifier runs, to the id of that notifier. */
export const NOTIFIER_MARK = 'DEV_TRIANGLE_NOTIFIER';

/** A wait wakes the scheduler often, and the notifier that we started needs a moment to get going. */
const PATIENCE_MS = 10_000;

const LOOK_MS = 2000;

const lastStart = new WeakMap<Runtime, { news: string[]; at: number }>();

/** Starts a notifier if a task has news. That is a process of its own, so nobody waits for a slow command. */
export async function announce(runtime: Runtime, running: LedgerRecord[]): Promise<void> {
  // A batch records its landings one by one, and its supervisor comes here afterwards. One notifier then does for all.
  const isLanding = running.some(({ status, supervision }) => status === 'LANDING' && supervision?.owner);
  const due = (await (runtime.team ?? runtime.store).untold())
    .filter((task) => isDue(task) && !(isLanding && task.status === 'LANDED'))
    .map(({ id, revision }) => `${id}@${revision}`);
  const last = lastStart.get(runtime);
  const isSeenTo = last && Date.now() - last.at < PATIENCE_MS && due.every((each) => last.news.includes(each));
  if (due.length === 0 || isSeenTo) return;
  lastStart.set(runtime, { news: due, at: Date.now() });
  await startNotifier(runtime);
}

/** A team's work ends on other machines, so a member's process that stays alive has to look for news by itself. */
export function keepAnnouncing(runtime: Runtime, signal?: AbortSignal): void {
  if (!runtime.team || signal?.aborted) return;
  // Whoever uses this process hears of a database that cannot be reached.
  const look = () => announce(runtime, []).catch(() => {});
  setTimeout(() => look().then(() => keepAnnouncing(runtime, signal)), LOOK_MS).unref();
}

export async function startNotifier({ env, paths }: Runtime): Promise<void> {
  const own = { ...withoutHelperMark(env), DEV_TRIANGLE_HOME: paths.home };
  await startDetached({ ...ownProgram('notifier'), cwd: paths.home, env: own });
}

/** News waits until the task's supervisor has let go, so that it costs nothing to whoever waits for the result. */
export function isDue({ untold, supervision }: TaskRecord): boolean {
  return untold === true && !supervision?.owner;
}
