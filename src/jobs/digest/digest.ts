import { awaitsDecision, isRunningStatus, memberOf, type TaskRecord } from '../../../ledger/task.ts';
import type { Env } from '../../base/home.ts';
import type { Spending } from '../../base/spending.ts';
import { clip } from '../../base/text.ts';
import { type Action, actionsOf } from '../../core/actions.ts';
import { isDelivered } from '../../core/landing.ts';
import { waitsUntil } from '../../core/limit-wait.ts';
import { jointSpending, spendingOf } from '../../core/spending.ts';
import { missingKeys } from '../../scheduler/queue.ts';
import type { Runtime } from '../../system/runtime.ts';
import { shownRepository } from '../../tasks/card.ts';
import { groupOf } from '../groups.ts';
import type { StoppedPlan } from '../plan-runs.ts';

const DETAIL_CHARS = 600;

export type Entry = ReturnType<typeof entryOf>;

export interface Digest {
  /** On their branch, or in a pull request. */
  landed: Entry[];
  /** Those that wait for a decision or have failed, and then those that they hold up or that no runner can take. */
  needsYou: Entry[];
  running: Entry[];
  /** Cancelled ones, and checks that were never meant to land. */
  other: Entry[];
  /** Runs of a plan that have stopped for a person. */
  plans?: StoppedPlan[];
  /** Of all the tasks. */
  usage?: Spending;
}

/** Sorts tasks by what they ask of a person. The command line, `job_wait` and notifications all word this. */
export async function digestOf(runtime: Runtime, tasks: TaskRecord[]): Promise<Digest> {
  const digest: Digest = {
    landed: [],
    needsYou: [],
    running: [],
    other: [],
    usage: jointSpending(tasks.map((task) => spendingOf(task))),
  };
  const heldUp: Entry[] = [];
  const lacks = await Promise.all(tasks.map((task) => runtime.team?.whyStranded(task)));
  for (const [at, task] of tasks.entries()) {
    const blocker = await findBlocker(runtime, task);
    (blocker || lacks[at] ? heldUp : digest[sectionOf(task)]).push(entryOf(task, blocker?.id, lacks[at]));
  }
  digest.needsYou.push(...heldUp);
  return digest;
}

export function entryOf(task: TaskRecord, blockedBy?: string, stranded?: string) {
  const { id, title, status, reason, branch, landing } = task;
  const detail = stranded ?? landing?.problem ?? task.detail;
  const advised = actionsOf(task).filter(({ isAdvised }) => isAdvised);
  return {
    id,
    title,
    status,
    reason,
    detail: detail ? clip(detail, DETAIL_CHARS) : undefined,
    repoPath: shownRepository(task),
    by: memberOf(task),
    branch,
    commit: sectionOf(task) === 'landed' ? landing?.commit : undefined,
    pullRequest: landing?.url,
    blockedBy,
    stranded: stranded ? true : undefined,
    waitsUntil: waitsUntil(task),
    /** The usual ways on, best first. */
    actions: advised.map(({ isAdvised: _, ...action }): Omit<Action, 'isAdvised'> => action),
    usage: spendingOf(task),
  };
}

export function sectionOf(task: TaskRecord): Exclude<keyof Digest, 'usage' | 'plans'> {
  if (isDelivered(task)) return 'landed';
  if (isRunningStatus(task.status)) return 'running';
  return task.status === 'FAILED' || groupOf(task) === 'needs_you' ? 'needsYou' : 'other';
}

/** A task that waits for a key which we hold is about to go on. */
export function isAtWork(env: Env, task: TaskRecord): boolean {
  return task.supervision?.resumeStatus ? missingKeys(task, env).length === 0 : isRunningStatus(task.status);
}

/** The task, however far up the chain, that has to be decided before this one can start. */
export async function findBlocker({ store, env }: Runtime, task: TaskRecord): Promise<TaskRecord | undefined> {
  const awaited = new Set(task.status === 'QUEUED' ? task.supervision?.after : []);
  for (const id of awaited) {
    const other = await store.get(id);
    if (other?.kind !== 'task') continue;
    if (awaitsDecision(other.status) && !isAtWork(env, other)) return other;
    for (const earlier of other.supervision?.after ?? []) awaited.add(earlier);
  }
  return undefined;
}
