import { existsSync } from 'node:fs';
import { followList } from '../../ledger/follow-list.ts';
import { type HandoffRecord, OPEN_STATUSES } from '../../ledger/handoff.ts';
import { collectResult } from '../../ledger/mailbox.ts';
import { defaultResultPath } from '../../ledger/result-path.ts';
import { requireAs, type Store } from '../../ledger/store.ts';
import type { Runtime } from '../system/runtime.ts';

/** The records that somebody is about to read: those with these ids, or any. */
export type Scope = readonly string[] | 'all';

const UNREPORTED = { kinds: ['handoff'], statuses: [...OPEN_STATUSES, 'DEGRADED_NO_RESULT'] } as const;
const unreportedIn = new WeakMap<Store, ReturnType<typeof followList>>();

/** Records the report that waits in the mailbox for this handoff, if there is one, and returns the handoff. */
export async function takeInReport(runtime: Runtime, id: string): Promise<HandoffRecord> {
  return collectResult(runtime, await requireAs(runtime.store, 'handoff', id));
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
  const running = (await runtime.store.running('handoff')).map(({ id }) => id);
  return [...new Set([...running, ...(await openWithFile(runtime))])];
}

/** Every poll asks this, so its cost grows with the open handoffs and not with the ledger or the mailbox. */
async function openWithFile({ store, paths }: Runtime): Promise<string[]> {
  const listOpen = unreportedIn.get(store) ?? followList(store, UNREPORTED);
  unreportedIn.set(store, listOpen);
  return (await listOpen()).map(({ id }) => id).filter((id) => existsSync(defaultResultPath(paths, id)));
}
