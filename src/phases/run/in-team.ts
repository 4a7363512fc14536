import { setTimeout as sleep } from 'node:timers/promises';
import { RUNNING_STATUSES } from '../../../ledger/task.ts';
import { hasCode } from '../../base/errors.ts';
import { withLongLock } from '../../base/lock.ts';
import { type Run, readRun, readRuns, runPath } from '../../jobs/plan-runs.ts';
import { isInsideWorker } from '../../scheduler/queue.ts';
import type { Runtime } from '../../system/runtime.ts';
import { startPlanner } from './planner.ts';

// A team's tasks land on other machines, so no supervisor here moves a run on. Whoever is in touch looks out for landings.

const LOOK_MS = 2000;
/** Longer than a dead process keeps its lock. */
const TURN_MS = 12_000;

/** By run: the count of landings for which this process last started a planner. */
const woken = new Map<string, number>();

/** It grows with every landing in the repository of a team's run. */
export async function landingsOf({ store, team }: Runtime, { mirror }: Run): Promise<number | undefined> {
  return team && mirror ? store.count({ kinds: ['task'], statuses: ['LANDED'], repoPath: mirror }) : undefined;
}

/** Keeps this home's runs going for as long as this process lives. The function that it returns takes a last look. */
export function watchRuns(runtime: Runtime): () => Promise<void> {
  const look = async () => {
    if (isInsideWorker(runtime.env)) return;
    for (const run of await readRuns(runtime.paths)) await wakeIfBehind(runtime, run);
  };
  let last = Promise.resolve();
  const inTurn = () => {
    last = last.then(look).catch((err) => runtime.log('warn', 'could not look after a plan', { err }));
    return last;
  };
  const keepLooking = () => setTimeout(() => inTurn().then(keepLooking), LOOK_MS).unref();
  keepLooking();
  return inTurn;
}

/** For a planner that has made its move: one of them stays while the member has tasks under way in the repository. */
export async function stayWithRun(runtime: Runtime, root: string): Promise<void> {
  const { paths, store, team } = runtime;
  if (!team) return;
  const look = async (run: Run) => {
    const query = {
      kinds: ['task'],
      statuses: RUNNING_STATUSES,
      repoPath: run.mirror,
      by: await team.member(),
    } as const;
    // Counted first, so that the last landing is seen before we leave.
    const underWay = await store.count(query);
    await wakeIfBehind(runtime, run);
    return underWay > 0;
  };
  // A laptop may be out of touch for a night.
  const whileAway = (error: unknown) => hasCode(error, 'database_unreachable') || Promise.reject(error);
  const stay = async () => {
    for (; ; await sleep(LOOK_MS)) {
      const run = await readRun(paths, root);
      if (!run?.mirror || run.isFinished || !(await look(run).catch(whileAway))) return;
    }
  };
  const patience = AbortSignal.timeout(TURN_MS);
  await withLongLock(`${runPath(paths, root)}.stay`, stay, patience).catch((error) => {
    if (error !== patience.reason) throw error;
  });
}

async function wakeIfBehind(runtime: Runtime, run: Run): Promise<void> {
  const landings = run.isFinished ? undefined : await landingsOf(runtime, run);
  if (landings === undefined || landings === run.landings || landings === woken.get(run.id)) return;
  woken.set(run.id, landings);
  await startPlanner(runtime, run.root);
}
