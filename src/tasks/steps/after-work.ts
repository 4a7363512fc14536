import type { Change, TaskRecord } from '../../../ledger/task.ts';
import { replacing } from '../change.ts';
import { type TaskPatch, withWarning } from '../machine.ts';
import { listPaths } from '../rebase.ts';
import { standing } from '../standing.ts';

/** Where a finished round leads. `change` is undefined when the round changed nothing. */
export function afterWork(task: TaskRecord, change: Change | undefined, whyIdle = ''): TaskPatch {
  const done = { ...(change && replacing(change)), message: undefined };
  const isEmpty = ((change ?? task.change)?.files ?? 0) === 0;
  if (isEmpty) {
    const detail = `The worker changed nothing. ${whyIdle}`.trim();
    return { ...done, status: 'NEEDS_REVIEW', reason: 'no_changes', detail };
  }
  if (change) return { ...done, status: 'CHECKING' };
  // A conflict in a binary or a deleted file leaves no marker to find.
  if (task.conflicts) {
    return {
      ...done,
      status: 'NEEDS_REVIEW',
      reason: 'conflict',
      detail: `Nothing was done about the conflict in ${listPaths(task.conflicts)}.`,
    };
  }
  if (task.repairs === 0 || !task.evidence) {
    const isIdle = task.evidence !== undefined;
    return {
      ...done,
      status: 'CHECKING',
      ...withWarning(task, isIdle ? `Round ${task.round} changed nothing.` : undefined),
    };
  }
  const rest = standing(task);
  return {
    ...done,
    ...rest,
    detail: ['The last repair changed nothing.', whyIdle, rest.detail].filter(Boolean).join(' '),
  };
}

/** Keeps whatever a round left behind, when it stops short. */
export function keeping(change: Change | undefined): TaskPatch {
  return change && change.files > 0 ? replacing(change) : {};
}
