import { type LedgerRecord, requireRecord } from '../../ledger/store.ts';
import { recordView } from '../../ledger/view.ts';
import type { HomePaths } from '../base/home.ts';
import { currentHandoff } from '../handoffs/wait.ts';
import { dispatch } from '../scheduler/dispatch.ts';
import type { Runtime } from '../system/runtime.ts';
import { wakeStranded } from '../tasks/shutdown.ts';
import { currentCard } from './card.ts';

/** A record as it truly stands. Reading one is what revives a job whose supervisor has died. */
export async function currentRecord(runtime: Runtime, id: string): Promise<LedgerRecord> {
  await wakeStranded(runtime);
  const record = await requireRecord(runtime.store, id);
  if (record.kind === 'handoff') return currentHandoff(runtime, id);
  await dispatch(runtime);
  return record.supervision ? requireRecord(runtime.store, id) : record;
}

/** `{job}` or `{handoff}`, with its history. */
export async function recordAnswer(record: LedgerRecord, paths: HomePaths) {
  const { timeline } = record;
  if (record.kind === 'handoff') return { handoff: { ...recordView(record), timeline } };
  if (record.kind === 'session') return { job: { ...recordView(record), timeline } };
  const { goal, acceptanceCriteria, handoffIds, notes } = record;
  return { job: { ...(await currentCard(record, paths)), goal, acceptanceCriteria, handoffIds, notes, timeline } };
}
