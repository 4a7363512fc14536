import { runFolderOf } from '../../ledger/result-path.ts';
import type { LedgerRecord } from '../../ledger/store.ts';
import type { Runtime } from '../system/runtime.ts';
import { isRunAlive } from '../system/spooled-run.ts';
import { isHeld } from './lease.ts';
import { scheduledHere } from './queue.ts';
import type { Scope } from './reports.ts';
import { untilReleased } from './stop.ts';
import { wake } from './wake.ts';

const RECOVERY_SEC = 10;

/** The entry for requests: `record` writes the request to the ledger, and then whatever may start is started. */
export async function submit<T>(runtime: Runtime, record: () => Promise<T>): Promise<T> {
  const recorded = await record();
  await wake(runtime, []);
  return recorded;
}

/**
 * The entry for readers: afterwards the ledger says what is true of the records in `scope`. A handoff whose agent and
 * supervisor have both died must not read as running, so its new supervisor gets a moment to record how it ended.
 */
export async function catchUp(runtime: Runtime, scope: Scope): Promise<void> {
  const abandoned: string[] = [];
  const records = await (scope === 'all' ? runtime.store.running('handoff') : runtime.store.getMany(scope));
  for (const record of scheduledHere(runtime, records)) {
    if (await isAbandoned(runtime, record)) abandoned.push(record.id);
  }
  await wake(runtime, scope);
  await Promise.all(abandoned.map((id) => untilReleased(runtime, id, RECOVERY_SEC)));
}

async function isAbandoned({ paths }: Runtime, record: LedgerRecord): Promise<boolean> {
  const owner = record.supervision?.owner;
  if (record.kind !== 'handoff' || !record.lastRun || !owner) return false;
  return !(await isHeld(owner)) && !(await isRunAlive(runFolderOf(paths, record)));
}
