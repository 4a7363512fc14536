import type { Database } from '../../ledger/postgres/database.ts';
import { getTasks, type Store } from '../../ledger/store.ts';
import { isRunningStatus, type TaskRecord } from '../../ledger/task.ts';
import { isContested } from '../core/attempts.ts';
import type { Team } from '../system/team.ts';
import { needsOf, whatIsLacking } from './offers.ts';
import { type Runner, readRoster } from './roster.ts';

export function strandingIn(database: Database, store: Store): Team['whyStranded'] {
  // A list asks about all its tasks at once, and one reading does for them.
  let reading: Promise<Runner[]> | undefined;
  return async (task) => {
    if (!isRunningStatus(task.status)) return undefined;
    reading ??= readRoster(database).finally(() => {
      reading = undefined;
    });
    const runners = await reading;
    const contenderIds = isContested(task) ? task.attempts.flatMap(({ jobId }) => jobId ?? []) : [];
    return [task, ...(await getTasks(store, contenderIds))].map((each) => lackOf(each, runners)).find(Boolean);
  };
}

/** When the last runner is lost, none is left to take its name off its tasks. */
function lackOf(task: TaskRecord, runners: Runner[]): string | undefined {
  const { supervision, runner } = task;
  // The owner is recorded a moment before the runner is.
  const isHeld = supervision?.owner && (!runner || runners.some(({ id }) => id === runner.id));
  if (!supervision || isHeld) return undefined;
  const offers = runners.flatMap(({ state, offer }) => (state === 'ready' ? offer : []));
  return whatIsLacking(needsOf(task), offers);
}
