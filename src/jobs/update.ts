import { withNote } from '../../ledger/common.ts';
import type { LedgerRecord } from '../../ledger/store.ts';
import { TriangleError } from '../base/errors.ts';
import { oneLine } from '../base/text.ts';
import { isUnderWay } from '../handoffs/queue.ts';
import type { Runtime } from '../system/runtime.ts';

/** Adds a note, and sets a status where that cannot make the ledger claim something that we did not see. */
export function updateJob({ store }: Runtime, id: string, change: { status?: string; notes?: string }) {
  return store.update(id, (record) => {
    const noted = change.notes ? withNote(record, change.notes) : undefined;
    if (change.status === undefined) return noted;
    refuseStatus(record);
    return { ...noted, status: oneLine(change.status) };
  });
}

function refuseStatus(record: LedgerRecord): void {
  if (record.kind === 'task' || (record.kind === 'handoff' && record.taskId)) {
    const problem = "A task's status follows from its evidence, so job_update only adds notes";
    throw new TriangleError('wrong_status', `${problem}. Use task_reply, task_land or job_cancel.`);
  }
  if (record.kind === 'handoff' && isUnderWay(record)) {
    throw new TriangleError('wrong_status', `${record.id} is ${record.status}. To stop it, call job_cancel.`);
  }
}
