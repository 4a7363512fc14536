import { isDeepStrictEqual } from 'node:util';
import { setLatest } from '../src/base/collections.ts';
import type { Snapshot } from './snapshot.ts';
import type { Changes, Summary } from './store.ts';

const REMEMBERED_CURSORS = 16;

type Seen = { recent: readonly Summary[]; archivedAt: number };

/** Tells what changed by comparing jobs.json with what it held when a cursor was given out. It opens no archive. */
export class FileFeed {
  readonly #byCursor = new Map<string, Seen>();

  changes(snapshot: Snapshot, since: string | undefined): Changes {
    const [cursor, recent, archivedAt] = [snapshot.cursor(), snapshot.recent(), snapshot.archivedAt];
    const before = since === undefined ? undefined : this.#byCursor.get(since);
    setLatest(this.#byCursor, REMEMBERED_CURSORS, cursor, { recent, archivedAt });
    if (cursor === since) return { cursor, changed: [] };
    // Once the archive has grown, a record may have changed and left jobs.json between the two looks.
    return { cursor, changed: before?.archivedAt === archivedAt ? changedBetween(before.recent, recent) : undefined };
  }
}

/** Undefined when a record has gone, which a list of changed ones cannot say. */
function changedBetween(before: readonly Summary[], after: readonly Summary[]): Summary[] | undefined {
  const earlier = new Map(before.map((summary) => [summary.id, summary]));
  if (after.filter(({ id }) => earlier.has(id)).length < earlier.size) return undefined;
  return after.filter((summary) => !isDeepStrictEqual(summary, earlier.get(summary.id)));
}
