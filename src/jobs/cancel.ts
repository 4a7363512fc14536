import { withNote } from '../../ledger/common.ts';
import { awaitsReport, type HandoffRecord } from '../../ledger/handoff.ts';
import type { SessionRecord } from '../../ledger/session.ts';
import { type LedgerRecord, requireRecord, updateAs } from '../../ledger/store.ts';
import { hasStopped, isOver, type TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { transition } from '../core/transition.ts';
import { loadCloudWorker } from '../providers/registry.ts';
import { tidyingOnly } from '../scheduler/queue.ts';
import { takeInReport } from '../scheduler/reports.ts';
import { ensureStopped } from '../scheduler/stop.ts';
import type { Runtime } from '../system/runtime.ts';

/** Stops a job and returns once its processes are gone. Its work is kept. One that is already over stays as it is. */
export async function cancelJob(runtime: Runtime, id: string, signal: AbortSignal): Promise<LedgerRecord> {
  const record = await requireRecord(runtime.store, id);
  if (record.kind === 'session') return cancelSession(runtime, record, signal);
  const cancelled = record.kind === 'task' ? await cancelTask(runtime, id) : await cancelHandoff(runtime, record);
  return ensureStopped(runtime, cancelled);
}

/** Only records the cancel. `ensureStopped` waits for it to take effect. */
export function cancelTask({ store }: Runtime, id: string, detail?: string): Promise<TaskRecord> {
  return updateAs(store, 'task', id, (task) => {
    if (isOver(task.status)) return undefined;
    return { ...transition(task, { type: 'cancel', detail }), ...tidyingOnly(task, task.launchSettings.environment) };
  });
}

async function cancelHandoff(runtime: Runtime, { id, taskId }: HandoffRecord): Promise<HandoffRecord> {
  // A report that came in time counts.
  const seen = await takeInReport(runtime, id);
  if (taskId && awaitsReport(seen)) {
    throw new TriangleError('task_handoff', `${id} belongs to the task ${taskId}. Cancel the task instead.`);
  }
  return updateAs(runtime.store, 'handoff', id, (handoff) => {
    const stopping = handoff.supervision && tidyingOnly(handoff, handoff.supervision.environment);
    return awaitsReport(handoff) ? { status: 'CANCELLED', ...stopping } : stopping;
  });
}

async function cancelSession(runtime: Runtime, record: SessionRecord, signal: AbortSignal): Promise<SessionRecord> {
  if (hasStopped(record.status)) return record;
  const worker = await loadCloudWorker(record.provider);
  await worker.stop(record.external?.id ?? record.id, runtime, signal);
  return updateAs(runtime.store, 'session', record.id, (session) => ({
    status: 'CANCELLED',
    ...withNote(session, 'Cancelled. The service was asked to stop, and keeps the session.'),
  }));
}
