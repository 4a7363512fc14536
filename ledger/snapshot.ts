import { lazy } from '../src/base/collections.ts';
import { sha256 } from '../src/base/text.ts';
import type { Archive } from './archive.ts';
import type { LedgerDocument } from './document.ts';
import type { Summary } from './store.ts';
import { summarize } from './stored.ts';

export type Snapshot = ReturnType<typeof snapshotOf>;

/** One state of jobs.json and the archive. `archivedAt` is when the archive last gained or lost a file. */
export function snapshotOf(bytes: Buffer | undefined, document: LedgerDocument, archive: Archive, archivedAt: number) {
  const recent = lazy((): readonly Summary[] => Array.from(document.records.values(), summarize));
  return {
    document,
    archivedAt,
    /** Made from the content and not from the commit's number, since a person or the original may edit the file too. */
    cursor: lazy(() => `${sha256(bytes ?? '').slice(0, 16)}-${archivedAt}`),
    /** The records in jobs.json. */
    recent,
    /** Every record, newest first. */
    all: lazy((): readonly Summary[] => {
      const archived = archive.summaries().filter(({ id }) => !document.records.has(id));
      return archived.concat(recent()).sort((a, b) => b.sequence - a.sequence);
    }),
  };
}
