import type { Patch } from '../../ledger/store.ts';
import type { RunningStatus, TaskRecord, TaskStatus } from '../../ledger/task.ts';
import { redactDeep } from '../base/redact.ts';
import type { Claim } from '../scheduler/supervise.ts';

export type TaskPatch = Patch<TaskRecord>;

/** Does what a running status stands for, and returns what comes of it. Safe to repeat from any point. */
export type Step = (claim: Claim, task: TaskRecord) => Promise<TaskPatch>;

/**
 * Where each step may lead, besides back to itself. From a status that awaits a decision, task_reply leads to QUEUED
 * and task_land to LANDING. job_cancel leads from anything that is not over to CANCELLED.
 */
export const TRANSITIONS: Record<RunningStatus, readonly TaskStatus[]> = {
  QUEUED: ['WORKING', 'CHECKING', 'REVIEWING', 'NEEDS_REVIEW', 'FAILED'],
  WORKING: ['CHECKING', 'NEEDS_INPUT', 'NEEDS_REVIEW', 'FAILED'],
  CHECKING: ['REVIEWING', 'WORKING', 'VERIFIED', 'NEEDS_REVIEW'],
  REVIEWING: ['WORKING', 'VERIFIED', 'NEEDS_INPUT', 'NEEDS_REVIEW'],
  LANDING: ['LANDED', 'PR_OPENED', 'VERIFIED', 'NEEDS_REVIEW'],
};

/** Records progress within a step, so that a repeat of the step goes on from there. */
export function save(claim: Claim, patch: TaskPatch): Promise<TaskRecord> {
  // Agents, services and git have all had a say in these.
  const { detail, workerSaid, warnings, message, review, landing } = patch;
  const spoken = redactDeep({ detail, workerSaid, warnings, message, review, landing });
  return claim.update('task', claim.jobId, () => ({ ...patch, ...spoken }));
}

/** A value that an earlier step has recorded. */
export function recorded<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`the task has no ${what}`);
  return value;
}

export function withWarning({ warnings }: TaskRecord, ...more: (string | undefined)[]): TaskPatch {
  const added = more.filter((warning) => warning !== undefined).filter((warning) => !warnings.includes(warning));
  return added.length > 0 ? { warnings: [...warnings, ...added].slice(-8) } : {};
}
