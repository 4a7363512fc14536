import type { Supervision } from '../../ledger/common.ts';
import type { Landing, TaskRecord } from '../../ledger/task.ts';
import { sha256 } from '../base/text.ts';
import { isContested } from './attempts.ts';
import { awaitsReset } from './limit-wait.ts';
import { hasPassed, risksOf } from './standing.ts';

export function withLanding(task: TaskRecord, fields: Partial<Landing>): TaskRecord {
  return { ...task, landing: task.landing && { ...task.landing, ...fields } };
}

/** How the task lands by itself, if it does. */
export function unattendedModeOf({ land, pullRequest }: TaskRecord): Landing['mode'] | undefined {
  if (pullRequest || land === 'pr') return 'pr';
  return land && 'merge';
}

/** Its change is on its branch, or is a pull request. */
export function isDelivered({ status }: { status: string }): boolean {
  return status === 'LANDED' || status === 'PR_OPENED';
}

/**
 * Whether it may be checked together with other tasks. A batch's check looks only for what comes of the combination, so
 * each has to be clean by itself. An accepted risk would excuse the others too.
 */
export function mayJoinBatch(task: TaskRecord): boolean {
  const { status, landing } = task;
  if (status !== 'LANDING' || landing?.mode !== 'merge' || landing.isAlone || landing.commit) return false;
  return hasPassed(task) && risksOf(task).length === 0;
}

/**
 * Where a running task waits for the scheduler. Landings in one repository take turns in a lane, and need no slot. One
 * that a batch has set aside lets the batch go first, so that it is judged on top of the others. A task that only
 * waits for its contenders leaves the slots to them. So do those that wait for a reset, which share a lane where
 * they have the same keys: one supervisor can then start them all.
 */
export function queueOf(
  task: Pick<TaskRecord, 'id' | 'status' | 'repoPath' | 'landing' | 'chosen' | 'reason'> &
    Partial<Pick<TaskRecord, 'launchSettings' | 'remote' | 'branch'>>,
): Pick<Supervision, 'lane' | 'goesLast'> {
  const { id, status, repoPath, landing } = task;
  if (awaitsReset(task))
    return { lane: `reset ${sha256(JSON.stringify(task.launchSettings?.fingerprints ?? {})).slice(0, 8)}` };
  if (isContested(task) && status !== 'CHECKING') return { lane: `contest ${id}` };
  const isLanding = status === 'LANDING';
  // A team's lanes are each repository's own already, and its branches share no checkout.
  const lane = `land ${task.remote ? task.branch : repoPath}`;
  return { lane: isLanding ? lane : undefined, goesLast: (isLanding && landing?.isAlone) || undefined };
}
