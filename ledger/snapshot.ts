import { sha256 } from '../src/base/text.ts';
import type { Archive } from './archive.ts';
import type { LedgerDocument } from './document.ts';
import type { Summary } from './store.ts';
import { summarize } from './stored.ts';

/** One state of jobs.json and the archive. What is derived from it is worked out once, when it is first asked for. */
export class Snapshot {
  readonly document: LedgerDocument;
  /** When the archive last gained or lost a file. */
  readonly archivedAt: number;
  readonly #bytes: Buffer | undefined;
  readonly #archive: Archive;
  #cursor: string | undefined;
  #recent: Summary[] | undefined;
  #all: Summary[] | undefined;

  constructor(bytes: Buffer | undefined, document: LedgerDocument, archive: Archive, archivedAt: number) {
    this.#bytes = bytes;
    this.document = document;
    this.#archive = archive;
    this.archivedAt = archivedAt;
  }

  /** Made from the content and not from the commit's number, since a person or the original may edit the file too. */
  get cursor(): string {
    this.#cursor ??= `${sha256(this.#bytes ?? '').slice(0, 16)}-${this.archivedAt}`;
    return this.#cursor;
  }

  /** The records in jobs.json. */
  get recent(): readonly Summary[] {
    this.#recent ??= Array.from(this.document.records.values(), summarize);
    return this.#recent;
  }

  /** Every record, newest first. */
  get all(): readonly Summary[] {
    this.#all ??= this.#archive
      .summaries()
      .filter(({ id }) => !this.document.records.has(id))
      .concat(this.recent)
      .sort((a, b) => b.sequence - a.sequence);
    return this.#all;
  }
}
