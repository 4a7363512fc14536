import { isCheckOnly, type TaskRecord } from '../../ledger/task.ts';
import { roundOf } from './rounds.ts';

const MINUTE_MS = 60_000;
/** The least that each wait in a row lasts. Together they outlast a limit of a day, and then a person is asked. */
const BACKOFF_MINUTES = [1, 5, 15, 30, 60, ...Array<number>(12).fill(120)];
/** The longest that plans have is a weekly limit. */
const LONGEST_MS = 8 * 24 * 60 * MINUTE_MS;

/** Whether a task that has met a usage limit, and has no next worker, waits for its end instead of asking. */
export function mayWaitForReset(task: TaskRecord): boolean {
  const { resetsAt = '', isOutOfCredit } = roundOf(task).limit ?? {};
  const isFarOff = Date.parse(resetsAt) - Date.parse(task.updatedAt ?? '') > LONGEST_MS;
  // A contender that waited would hold up the other attempts, and a mere check would hold up whoever asked for it.
  const holdsUp = task.taskId !== undefined || isCheckOnly(task);
  return !holdsUp && !isOutOfCredit && !isFarOff && waitsInARow(task) < BACKOFF_MINUTES.length;
}

export function awaitsReset({ status, reason }: { status: string; reason?: string | null }): boolean {
  return status === 'QUEUED' && reason === 'quota';
}

/** A person may do with a task that waits for a reset all that they could if it had asked them. */
export function asIfAsking(task: TaskRecord): TaskRecord {
  return awaitsReset(task) ? { ...task, status: 'NEEDS_INPUT' } : task;
}

/** When a task that waits for a reset tries again, as an ISO time. */
export function waitsUntil(task: TaskRecord): string | undefined {
  if (!awaitsReset(task)) return undefined;
  const since = Date.parse(task.timeline.at(-1)?.at ?? '') || 0;
  const reset = Date.parse(roundOf(task).limit?.resetsAt ?? '') || 0;
  const earlier = Math.max(waitsInARow(task) - 1, 0);
  // Only the first wait may end as soon as the agent said. If the limit is still there, later ones back off.
  const minutes = earlier === 0 && reset > since ? 0 : (BACKOFF_MINUTES[earlier] ?? 0);
  return new Date(Math.max(reset, since + minutes * MINUTE_MS)).toISOString();
}

/** Since the task last got anywhere, or a person asked for it. */
function waitsInARow({ timeline }: TaskRecord): number {
  const start = timeline.findLastIndex(({ event = '' }) => !['limited', 'limit_over', 'started'].includes(event));
  return timeline.slice(start + 1).filter(({ event }) => event === 'limited').length;
}
