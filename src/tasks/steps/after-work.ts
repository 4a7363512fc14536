import type { Change, TaskRecord } from '../../../ledger/task.ts';
import { replacing } from '../change.ts';
import type { TaskPatch } from '../machine.ts';
import { standing } from '../standing.ts';

/** Where a finished round leads. `change` is undefined when the round changed nothing. */
export function afterWork(task: TaskRecord, change: Change | undefined, whyIdle = ''): TaskPatch {
  const done = { ...(change && replacing(change)), message: undefined };
  const isEmpty = ((change ?? task.change)?.files ?? 0) === 0;
  if (isEmpty) {
    const detail = `The worker changed nothing. ${whyIdle}`.trim();
    return { ...done, status: 'NEEDS_REVIEW', reason: 'no_changes', detail };
  }
  if (change || task.repairs === 0 || !task.evidence) return { ...done, status: 'CHECKING' };
  const rest = standing(task);
  return {
    ...done,
    ...rest,
    detail: `The last repair changed nothing. ${whyIdle} ${rest.detail ?? ''}`.replace(/ +/g, ' '),
  };
}

/** Keeps whatever a round left behind, when it stops short. */
export function keeping(change: Change | undefined): TaskPatch {
  return change && change.files > 0 ? replacing(change) : {};
}
