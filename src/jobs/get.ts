import { type LedgerRecord, requireRecord } from '../../ledger/store.ts';
import { recordView } from '../../ledger/view.ts';
import { handoffIdsOf } from '../core/rounds.ts';
import { catchUp } from '../scheduler/scheduler.ts';
import type { Runtime } from '../system/runtime.ts';
import { currentCard } from '../tasks/card.ts';

export async function currentRecord(runtime: Runtime, id: string): Promise<LedgerRecord> {
  await catchUp(runtime, [id]);
  return requireRecord(runtime.store, id);
}

/** `{job}` or `{handoff}`, with its history. */
export async function recordAnswer(record: LedgerRecord, runtime: Runtime) {
  const { timeline } = record;
  if (record.kind === 'handoff') return { handoff: { ...recordView(record), timeline } };
  if (record.kind === 'session') return { job: { ...recordView(record), timeline } };
  const { goal, acceptanceCriteria, notes } = record;
  const handoffIds = handoffIdsOf(record);
  return { job: { ...(await currentCard(record, runtime)), goal, acceptanceCriteria, handoffIds, notes, timeline } };
}
