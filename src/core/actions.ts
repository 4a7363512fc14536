import type { Risk } from '../../ledger/evidence.ts';
import {
  type Attempt,
  awaitsDecision,
  isOver,
  isRunningStatus,
  type TaskRecord,
  type TaskStatus,
} from '../../ledger/task.ts';
import { choosableOf, viewOf } from './attempts.ts';
import { asIfAsking } from './limit-wait.ts';
import { canCatchUp, hasLostItsFollowUp, hasWorker, isAsking, isBaseRed, retryOf } from './retry.ts';
import { attemptOf, resultOf, roundOf } from './rounds.ts';
import { hasPassed, riskKindsOf } from './standing.ts';

/** Best first. `reply` sends words to the worker, and `retry` goes on without any. */
export const ACTION_NAMES = ['approve', 'retry', 'reply', 'recheck', 'land', 'choose', 'cancel'] as const;
export type ActionName = (typeof ACTION_NAMES)[number];

/** What an action is about. A request that gives these is refused once they have been replaced. */
export interface Subject {
  /** The number of an attempt that the task is to stand on instead. */
  attempt?: number;
  tree?: string;
  /** The id of a plan or a question. */
  asked?: string;
}

export interface Action extends Subject {
  name: ActionName;
  /** Whether it is a usual way on from here, and not merely possible. */
  isAdvised: boolean;
  /** What landing would have to accept. */
  risks?: Risk['kind'][];
}

/** The error's code, and the cause as a clause. */
type Obstacle = [code: string, cause: string];

/** Everything that a person may do with the task now. Every face offers these, and the core takes no other. */
export function actionsOf(task: TaskRecord): Action[] {
  return ACTION_NAMES.filter((name) => !obstacleTo(name, task)).flatMap((name): Action[] => {
    if (name === 'choose') return choosableOf(task).map((attempt) => choosing(task, attempt));
    return [
      {
        name,
        isAdvised: !isRunningStatus(task.status) && IS_ADVISED[name](task),
        ...(name === 'land' && { tree: resultOf(task).change?.tree, risks: riskKindsOf(task) }),
        ...((name === 'approve' || name === 'reply') && isAsking(task) && { asked: roundOf(task).asked }),
      },
    ];
  });
}

function choosing(task: TaskRecord, attempt: Attempt): Action {
  const view = viewOf(task, attempt);
  const isAdvised = view.status === 'VERIFIED' && task.status !== 'VERIFIED';
  return { name: 'choose', isAdvised, attempt: attempt.number, tree: resultOf(view).change?.tree };
}

/** Enough of a tree's id to name it in a request. */
export function shortTree(tree: string): string {
  return tree.slice(0, 10);
}

/** Why the task does not offer an action, if it does not. */
export function obstacleTo(name: ActionName, record: TaskRecord): Obstacle | undefined {
  const task = asIfAsking(record);
  if (task.taskId) return wrong(`it is one attempt of ${task.taskId}, so ask that task`);
  if (!isInTime(name, task.status)) return wrong(`it is ${task.status}`);
  if (hasLostItsFollowUp(task)) return wrong('it no longer has the change of its pull request');
  return OBSTACLES[name](task) || undefined;
}

function isInTime(name: ActionName, status: TaskStatus): boolean {
  if (name === 'cancel') return !isOver(status);
  if (name === 'land' || name === 'approve') return awaitsDecision(status);
  return !isRunningStatus(status) && status !== 'LANDED';
}

const OBSTACLES: Record<ActionName, (task: TaskRecord) => Obstacle | false> = {
  approve: ({ reason }) => reason !== 'plan_approval' && wrong('it has no plan to approve'),

  retry(task) {
    if (retryOf(task)) return false;
    if (isOver(task.status)) return wrong('it has no worker to go on with');
    return wrong(isAsking(task) ? 'it waits for an answer' : 'that would change nothing');
  },

  reply: (task) => !hasWorker(task) && wrong('it has no worker to send this to'),

  recheck(task) {
    if (attemptOf(task).opened && !task.supervision?.resumeStatus) return false;
    if (isOver(task.status)) return wrong(`it is ${task.status}`);
    const isUnfinished = task.status === 'NEEDS_INPUT' || task.reason === 'no_changes' || !resultOf(task).change;
    if (isUnfinished) return wrong('it has no finished change');
    return task.reason === 'no_checks' && !canCatchUp(task) && wrong('that would change nothing');
  },

  land(task) {
    const { reason, origin, branch } = task;
    if (task.supervision?.resumeStatus) return wrong('it is in the middle of a step');
    if (origin === 'working_tree') return ['not_landable', 'it is a snapshot of your working tree'];
    if (task.isOnBranch) return ['not_landable', `its commits are on ${branch} already`];
    if (resultOf(task).change?.files === 0) return ['not_landable', 'it has no changes (no_changes)'];
    if (!hasPassed(task)) {
      const cause = task.status === 'NEEDS_INPUT' ? 'it waits for you' : 'a pass cannot be waived';
      return ['not_verified', `${cause} (${reason})`];
    }
    return !branch && ['detached_head', 'HEAD was detached'];
  },

  choose(task) {
    if (task.supervision?.resumeStatus) return wrong('it is in the middle of a step');
    if (task.pullRequest || task.status === 'PR_OPENED') return wrong('its change is a pull request');
    return task.attempts.length === 1 && wrong('it has no other attempt');
  },

  cancel({ status, supervision, landing }) {
    // Once the commit is recorded, the branch may have moved already.
    const mayHaveLanded = (supervision?.resumeStatus ?? status) === 'LANDING' && landing?.commit !== undefined;
    return mayHaveLanded && ['too_late', 'it is being landed at this moment'];
  },
};

const IS_ADVISED: Record<Exclude<ActionName, 'choose'>, (task: TaskRecord) => boolean> = {
  approve: () => true,
  retry(task) {
    if (task.reason === 'no_changes' || task.reason === 'base_failing') return false;
    // With no worker, these would only be found again.
    return attemptOf(task).worker !== undefined || (task.reason !== 'checks_failed' && task.reason !== 'conflict');
  },
  reply: (task) => isAsking(task) || task.reason === 'no_changes',
  recheck(task) {
    if (attemptOf(task).opened) return task.status !== 'VERIFIED' && task.status !== 'PR_OPENED';
    return isBaseRed(task) && canCatchUp(task);
  },
  land: ({ status }) => status !== 'NEEDS_INPUT',
  cancel: (task) => task.reason === 'no_changes' || (task.reason === 'conflict' && !attemptOf(task).worker),
};

function wrong(cause: string): Obstacle {
  return ['wrong_status', cause];
}
