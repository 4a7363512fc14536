import { type LedgerRecord, requireRecord } from '../../ledger/store.ts';
import { isAlive, isSameProcess } from '../system/process-table.ts';
import { signal } from '../system/process-tree.ts';
import type { Runtime } from '../system/runtime.ts';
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

/** After a cancel. A supervisor that does not notice it is paused or stuck, and its successor tidies up instead. */
export async function ensureStopped(runtime: Runtime, cancelled: LedgerRecord): Promise<LedgerRecord> {
  const owner = (await untilReleased(runtime, cancelled.id, PATIENCE_SEC)).supervision?.owner;
  if (owner && isSameProcess(owner, cancelled.supervision?.owner) && (await isAlive(owner)))
    signal(owner.pid, 'SIGKILL');
  return untilReleased(runtime, cancelled.id);
}
