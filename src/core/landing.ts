import type { Supervision } from '../../ledger/common.ts';
import type { Landing, TaskRecord } from '../../ledger/task.ts';

export function withLanding(task: TaskRecord, fields: Partial<Landing>): TaskRecord {
  return { ...task, landing: task.landing && { ...task.landing, ...fields } };
}

/**
 * Whether it may be checked together with other tasks. An accepted risk holds for one patch, and in a batch it would
 * excuse the others too.
 */
export function mayJoinBatch({ status, landing }: TaskRecord): boolean {
  if (status !== 'LANDING' || landing?.mode !== 'merge') return false;
  return !landing.isAlone && !landing.commit && landing.acceptedRisks.length === 0;
}

/**
 * Where a running task waits for the scheduler. Landings in one repository take turns in a lane, and need no slot. One
 * that a batch has set aside lets the batch go first, so that it is judged on top of the others.
 */
export function queueOf({ status, repoPath, landing }: TaskRecord): Pick<Supervision, 'lane' | 'goesLast'> {
  const isLanding = status === 'LANDING';
  return { lane: isLanding ? `land ${repoPath}` : undefined, goesLast: (isLanding && landing?.isAlone) || undefined };
}
