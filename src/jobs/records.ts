import type { LedgerRecord, Query, Store, Summary } from '../../ledger/store.ts';
import { tolerating } from '../base/errors.ts';

/** Records in one read, which a database has to answer in seconds. */
const MAX_READ = 2000;

/** What matches any of the queries, which are asked in order: each job once, newest first. */
export async function listAny(store: Store, ...queries: Query[]): Promise<Summary[]> {
  const found = new Map<string, Summary>();
  for (const query of queries) for (const job of await store.list(query)) found.set(job.id, job);
  return [...found.values()].sort((a, b) => b.sequence - a.sequence);
}

/** The records that can be read. One whose reading fails with any of the codes in `damage` does not hide the others. */
export async function readable(store: Store, ids: string[], damage = ['record_damaged']): Promise<LedgerRecord[]> {
  const records = ids.length <= MAX_READ ? await tolerating(damage, store.getMany(ids)) : undefined;
  if (records || ids.length === 1) return records ?? [];
  const half = ids.length >> 1;
  return [...(await readable(store, ids.slice(0, half), damage)), ...(await readable(store, ids.slice(half), damage))];
}
