import { type TrackRecord, trackRecordsOf } from '../../core/track-record.ts';
import type { Runtime } from '../../system/runtime.ts';

export interface StatsOptions {
  /** As records name it. */
  repoPath?: string;
  /** Only tasks that were delegated from this time on. */
  since?: number;
}

/** Each worker's record in each repository. */
export async function readStats({ store }: Pick<Runtime, 'store'>, { repoPath, since }: StatsOptions = {}) {
  const isRecent = (time: string | null | undefined) => since === undefined || Date.parse(time ?? '') >= since;
  const listed = await store.list({ kinds: ['task'], repoPath });
  const wanted = listed.filter(
    ({ origin, updatedAt }) => (origin === 'delegate' || origin === 'undo') && isRecent(updatedAt),
  );
  const records = await store.getMany(wanted.map(({ id }) => id));
  const tasks = records.filter((record) => record.kind === 'task').filter(({ createdAt }) => isRecent(createdAt));
  const workers: TrackRecord[] = trackRecordsOf(tasks);
  return { workers };
}
