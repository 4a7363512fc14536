import { trackRecordsOf, withUndos } from '../../core/track-record.ts';
import type { Runtime } from '../../system/runtime.ts';
import { listedRepository } from '../repository.ts';
import { rememberedShowings } from './remembered.ts';

export interface StatsOptions {
  /** As records name it. */
  repoPath?: string;
  /** Only tasks that were delegated from this time on. */
  since?: number;
}

/** Each worker's record in each repository. */
export async function readStats(runtime: Runtime, { repoPath, since = 0 }: StatsOptions = {}) {
  const listed = await runtime.store.list({ kinds: ['task'], repoPath, changedSince: since });
  const wanted = listed.filter(({ origin }) => origin === 'delegate');
  const tasks = await rememberedShowings(runtime, wanted);
  const showings = tasks.flatMap(({ createdAt, showings }) => (createdAt >= since ? showings : []));
  const records = trackRecordsOf(withUndos(showings, listed));
  return { workers: records.map((record) => ({ ...record, repoPath: listedRepository(runtime, record.repoPath) })) };
}
