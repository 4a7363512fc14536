import type { Summary } from '../../ledger/store.ts';
import { awaitsDecision, isRunningStatus } from '../../ledger/task.ts';

export const GROUPS = ['needs_you', 'running', 'finished'] as const;
export type Group = (typeof GROUPS)[number];

const WAITING = ['READY', 'NEEDS_INPUT', 'AWAITING_PLAN_APPROVAL', 'AWAITING_USER_FEEDBACK', 'PAUSED'];
const AT_WORK = ['QUEUED', 'RUNNING', 'LAUNCHED', 'AWAITING_RESULT', 'PLANNING', 'IN_PROGRESS'];

/** Where a job belongs in a list for people. */
export function groupOf({ kind, status, origin }: Pick<Summary, 'kind' | 'status'> & { origin?: unknown }): Group {
  if (kind !== 'task')
    return WAITING.includes(status) ? 'needs_you' : AT_WORK.includes(status) ? 'running' : 'finished';
  if (isRunningStatus(status)) return 'running';
  // A snapshot of the working tree never lands, so its result is the end of it.
  const isFinalResult = origin === 'working_tree' && status !== 'NEEDS_INPUT';
  return awaitsDecision(status) && !isFinalResult ? 'needs_you' : 'finished';
}
