import type { HandoffRecord } from '../../ledger/handoff.ts';
import { collectResult } from '../../ledger/mailbox.ts';
import { asKind, requireRecord } from '../../ledger/store.ts';
import type { Runtime } from '../system/runtime.ts';

/** The handoff, with any report that is waiting in the mailbox taken in. */
export async function readHandoff(runtime: Runtime, id: string): Promise<HandoffRecord> {
  return collectResult(runtime, asKind('handoff', await requireRecord(runtime.store, id)));
}
