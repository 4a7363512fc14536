import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { type HandoffRecord, OPEN_STATUSES } from '../../ledger/handoff.ts';
import { collectResult } from '../../ledger/mailbox.ts';
import { defaultResultPath } from '../../ledger/result-path.ts';
import { asKind, requireRecord } from '../../ledger/store.ts';
import { ifExists } from '../base/files.ts';
import type { Runtime } from '../system/runtime.ts';

/** The records that somebody is about to read: those with these ids, or any. */
export type Scope = readonly string[] | 'all';

const lastMail = new WeakMap<Runtime, { listing: string; ids: string[] }>();

/** Records the report that waits in the mailbox for this handoff, if there is one, and returns the handoff. */
export async function takeInReport(runtime: Runtime, id: string): Promise<HandoffRecord> {
  return collectResult(runtime, asKind('handoff', await requireRecord(runtime.store, id)));
}

export async function takeInReports(runtime: Runtime, scope: Scope): Promise<void> {
  if (scope === 'all') {
    // One damaged result must not hide every other job from a listing.
    await Promise.allSettled((await mayHaveMail(runtime)).map((id) => takeInReport(runtime, id)));
  } else if (scope.length > 0) {
    const handoffs = (await runtime.store.getMany(scope)).filter((record) => record.kind === 'handoff');
    await Promise.all(handoffs.map((handoff) => collectResult(runtime, handoff)));
  }
}

/** Running handoffs, which may report to a file of their own choosing, and open ones with a file in the mailbox. */
async function mayHaveMail(runtime: Runtime): Promise<string[]> {
  const running = (await runtime.store.running()).filter(({ kind }) => kind === 'handoff').map(({ id }) => id);
  return [...new Set([...running, ...(await openWithFile(runtime))])];
}

/** The ledger is searched only when a file has come or gone since the last look. */
async function openWithFile(runtime: Runtime): Promise<string[]> {
  const { store, paths } = runtime;
  const files = new Set(await ifExists(readdir(paths.results)));
  const listing = [...files].join('/');
  const last = lastMail.get(runtime) ?? { listing: '', ids: [] };
  if (listing === last.listing) return last.ids;
  const open = await store.list({ kinds: ['handoff'], statuses: [...OPEN_STATUSES, 'DEGRADED_NO_RESULT'] });
  const ids = open.map(({ id }) => id).filter((id) => files.has(basename(defaultResultPath(paths, id))));
  lastMail.set(runtime, { listing, ids });
  return ids;
}
