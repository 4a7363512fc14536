import { join } from 'node:path';
import * as z from 'zod';
import { getTasks, type Summary } from '../../../ledger/store.ts';
import { batchesOf } from '../../base/collections.ts';
import { writeAtomic } from '../../base/files.ts';
import { readStored } from '../../base/json.ts';
import { type Showing, showingsOf } from '../../core/track-record.ts';
import type { Runtime } from '../../system/runtime.ts';

/** Raise the number when `showingsOf` comes to judge differently. */
const FILE = 'track-record-1.json';
/** Whole records are large, so only this many are in memory at once. Fewer than this are not worth a write. */
const BATCH = 200;

/** We wrote the showings and nobody edits them. Validating each would cost much of what is saved. */
const entrySchema = z.object({ key: z.string(), createdAt: z.number(), showings: z.custom<Showing[]>(Array.isArray) });
type Entry = z.infer<typeof entrySchema>;

/** The showings of each task. Only records that have changed since they were last remembered are opened. */
export async function rememberedShowings({ store, paths, log }: Runtime, tasks: Summary[]): Promise<Entry[]> {
  const path = join(paths.cache, FILE);
  const stored = (await readStored(path, z.array(z.tuple([z.string(), entrySchema])))) ?? [];
  const entries = new Map(stored);
  const stale = tasks.filter((task) => entries.get(task.id)?.key !== keyOf(task)).map(({ id }) => id);
  for (const batch of batchesOf(stale, BATCH)) {
    for (const task of await getTasks(store, batch)) {
      const createdAt = Date.parse(task.createdAt ?? '') || 0;
      entries.set(task.id, { key: keyOf(task), createdAt, showings: showingsOf([task]) });
    }
  }
  if (stale.length >= BATCH) {
    await writeAtomic(path, JSON.stringify([...entries])).catch((err) =>
      log('warn', 'could not keep the stats', { err }),
    );
  }
  return tasks.flatMap(({ id }) => entries.get(id) ?? []);
}

/** A ledger that was repaired may come to the same revision again by another way. */
function keyOf({ revision, updatedAt }: { revision: number; updatedAt?: string | null }): string {
  return `${revision} ${updatedAt}`;
}
