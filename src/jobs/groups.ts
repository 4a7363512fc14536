import type { Summary } from '../../ledger/store.ts';
import {
  awaitsDecision,
  DECISION_STATUSES,
  isCheckOnly,
  isRunningStatus,
  RUNNING_STATUSES,
} from '../../ledger/task.ts';

export const GROUPS = ['needs_you', 'running', 'finished'] as const;
export type Group = (typeof GROUPS)[number];

const WAITING = ['READY', 'NEEDS_INPUT', 'AWAITING_PLAN_APPROVAL', 'AWAITING_USER_FEEDBACK', 'PAUSED'];
const AT_WORK = ['QUEUED', 'RUNNING', 'LAUNCHED', 'AWAITING_RESULT', 'PLANNING', 'IN_PROGRESS'];
/** The statuses in which a session or a handoff can still change. */
export const UNFINISHED = [...WAITING, ...AT_WORK];
/** A job of any kind with any other status is finished. */
export const OPEN = [...UNFINISHED, ...RUNNING_STATUSES, ...DECISION_STATUSES];

/** Where a job belongs in a list for people. */
export function groupOf(job: Pick<Summary, 'kind' | 'status'> & { origin?: unknown; isOnBranch?: unknown }): Group {
  const { kind, status } = job;
  if (kind !== 'task')
    return WAITING.includes(status) ? 'needs_you' : AT_WORK.includes(status) ? 'running' : 'finished';
  if (isRunningStatus(status)) return 'running';
  const isFinalResult = isCheckOnly(job) && status !== 'NEEDS_INPUT';
  return awaitsDecision(status) && !isFinalResult ? 'needs_you' : 'finished';
}
