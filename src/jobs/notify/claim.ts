import { asKind, type LedgerRecord, type LedgerView, requireRecord, type Store } from '../../../ledger/store.ts';
import {
  isCheckOnly,
  isOver,
  isRunningStatus,
  memberOf,
  RUNNING_STATUSES,
  type TaskRecord,
} from '../../../ledger/task.ts';
import type { HomePaths } from '../../base/home.ts';
import { isDue } from '../../scheduler/announce.ts';
import { changeRun, isUntold, type StoppedPlan, stopOf } from '../plan-runs.ts';

export interface News {
  task: TaskRecord;
  /** No other task of its member is at work, can start or has news of its own. */
  isLast: boolean;
}

/**
 * Takes a task's news out of the ledger, unless another process has, or the task has moved on. Whoever gets it sends
 * it. The same transaction decides whether it is the last, so of tasks that end together exactly one is. That reads
 * only its member's tasks, so the writes of the rest of a team never make it start again.
 */
export async function claimNews(store: Store, id: string): Promise<News | undefined> {
  const by = memberOf(await requireRecord(store, id));
  // In this order, a task that ends between the two is still found.
  const running = await store.list({ kinds: ['task'], statuses: RUNNING_STATUSES, by });
  const otherIds = [...running, ...(await store.untold(by))].flatMap((other) => (other.id === id ? [] : other.id));
  let news: News | undefined;
  await store.update(id, (record, _running, ledger) => {
    const task = asKind('task', record);
    news = undefined;
    if (!isDue(task)) return undefined;
    news = { task, isLast: !ledger.getMany(otherIds).some((other) => other.untold || goesOnAlone(other, ledger)) };
    return { untold: undefined };
  });
  return news;
}

/** The same for a run of a plan that has stopped. */
export async function claimStop(paths: HomePaths, root: string): Promise<StoppedPlan | undefined> {
  let plan: StoppedPlan | undefined;
  await changeRun(paths, root, (run) => {
    if (!run || !isUntold(run)) return run;
    plan = stopOf(run);
    return { ...run, isTold: true };
  });
  return plan;
}

/**
 * A task that is queued behind another does not count: if that one goes on, it counts itself. Nor does one that tells
 * nobody, since its end would send nothing.
 */
function goesOnAlone(record: LedgerRecord, ledger: LedgerView): boolean {
  if (record.kind !== 'task' || !record.notifies || isCheckOnly(record) || !isRunningStatus(record.status))
    return false;
  const awaited = ledger.getMany(record.supervision?.after ?? []).filter(({ status }) => status !== 'LANDED');
  // One that waits in vain is about to fail, which is news.
  return awaited.length === 0 || awaited.some(({ status }) => isOver(status));
}
