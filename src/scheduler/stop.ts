import { type LedgerRecord, requireRecord } from '../../ledger/store.ts';
import { isSameProcess } from '../system/process-table.ts';
import type { Runtime } from '../system/runtime.ts';
import { killOwner } from './lease.ts';
import { waitUntil } from './wait-until.ts';

const PATIENCE_SEC = 5;
const TIDY_SEC = 20;

/** Waits a bounded time for a job's supervisor to end its processes, tidy up and let go. */
export async function untilReleased(runtime: Runtime, id: string, timeoutSec = TIDY_SEC): Promise<LedgerRecord> {
  const { value } = await waitUntil(runtime, timeoutSec, {}, async () => {
    const record = await requireRecord(runtime.store, id);
    return { value: record, done: !record.supervision };
  });
  return value;
}

/** Waits for a cancel to take effect. A supervisor that fails to notice it is killed, and its successor tidies up. */
export async function ensureStopped(runtime: Runtime, cancelled: LedgerRecord): Promise<LedgerRecord> {
  // In a team, the owner's process is its runner's to end, and a task that had none may wait long for one to tidy up.
  if (runtime.team) return cancelled.supervision?.owner ? untilReleased(runtime, cancelled.id) : cancelled;
  const owner = (await untilReleased(runtime, cancelled.id, PATIENCE_SEC)).supervision?.owner;
  if (owner && isSameProcess(owner, cancelled.supervision?.owner)) await killOwner(owner);
  return untilReleased(runtime, cancelled.id);
}
