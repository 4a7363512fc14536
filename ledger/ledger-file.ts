import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists, writeAtomic } from '../src/base/files.ts';
import type { HomePaths } from '../src/base/home.ts';
import { sha256 } from '../src/base/text.ts';
import { Archive } from './archive.ts';
import { damaged, emptyDocument, type LedgerDocument, parseDocument, serializeDocument } from './document.ts';
import { fenced, recoveryPath } from './fence.ts';
import { type Snapshot, snapshotOf } from './snapshot.ts';
import type { Stored } from './stored.ts';

const KEPT_IDLE = 100;
/** Records leave in batches, so that few commits pay for an archive write and the archive has few files. */
const ARCHIVE_BATCH = 50;

/** jobs.json and its archive: reading them consistently, and committing one changed record. */
export class LedgerFile {
  readonly archive: Archive;
  readonly #paths: HomePaths;
  /** So that reading an unchanged ledger parses nothing. */
  #last: { bytes: Buffer; parsed: LedgerDocument; snapshot?: Snapshot } | undefined;

  constructor(paths: HomePaths) {
    this.#paths = paths;
    this.archive = new Archive(paths.archive);
  }

  /** Needs no lock. Consult the archive after this, never before: a record is there before it leaves here. */
  async read(): Promise<Snapshot> {
    return (await this.#load()).snapshot;
  }

  /** In the order asked for, from `document` or else from the archive, without those that do not exist. */
  find({ records }: LedgerDocument, ids: readonly string[]): Stored[] {
    const archived = this.archive.read(ids.filter((id) => !records.has(id)));
    return ids.flatMap((id) => records.get(id) ?? archived.get(id) ?? []);
  }

  async transact<T>(decide: (document: LedgerDocument) => { result: T; changed?: Stored }): Promise<T> {
    return fenced(this.#paths, async (commit) => {
      const { snapshot, foreignBytes } = await this.#load();
      const { document } = snapshot;
      const { result, changed } = decide(document);
      if (!changed) return result;
      if (foreignBytes) await this.#backUp(foreignBytes);

      const records = new Map(document.records).set(changed.fields.id, changed);
      const nextSequence = Math.max(document.nextSequence, changed.fields.sequence + 1);
      const next = { header: document.header, commit: document.commit + 1, nextSequence, records };
      // Only what is already committed may be archived, since this commit can still fail.
      const leaving = overflow([...records.values()].filter((stored) => stored !== changed));
      await this.archive.add(leaving, next.commit);
      for (const { fields } of leaving) records.delete(fields.id);

      const bytes = serializeDocument(next);
      await commit(bytes);
      this.#last = { bytes, parsed: next };
      return result;
    });
  }

  /** `foreignBytes` is a jobs.json that we have never written to. */
  async #load(): Promise<{ snapshot: Snapshot; foreignBytes?: Buffer }> {
    const bytes = (await ifExists(readFile(this.#paths.ledger))) ?? (await this.#inPlaceOfMissing());
    const known = bytes && this.#last?.bytes.equals(bytes) ? this.#last : undefined;
    const parsed = known?.parsed ?? (bytes ? await parseDocument(bytes, this.#paths.ledger) : emptyDocument());
    const archivedAt = this.archive.changedAt();
    const snapshot =
      known?.snapshot?.archivedAt === archivedAt
        ? known.snapshot
        : snapshotOf(bytes, this.#caughtUp(parsed), this.archive, archivedAt);
    this.#last = bytes && { bytes, parsed, snapshot };
    return { snapshot, foreignBytes: parsed.commit === 0 ? bytes : undefined };
  }

  /** A ledger that has gone missing is no new ledger, unless its very first commit is only half done. */
  async #inPlaceOfMissing(): Promise<Buffer | undefined> {
    const path = recoveryPath(this.#paths);
    const recovery = await ifExists(readFile(path));
    if (!recovery || (await parseDocument(recovery, path)).commit <= 1) return recovery;
    const appeared = await ifExists(readFile(this.#paths.ledger));
    if (appeared) return appeared;
    throw damaged(this.#paths.ledger, `it is missing, but ${path} shows that it held records`);
  }

  /** The archive is ahead when a writer stopped halfway, or an older jobs.json was put back. */
  #caughtUp(document: LedgerDocument): LedgerDocument {
    const commit = this.archive.lastCommit();
    if (commit <= document.commit) return document;
    const records = new Map(document.records);
    let { nextSequence } = document;
    for (const { id, revision, sequence } of this.archive.summaries()) {
      if (revision > (records.get(id)?.fields.revision ?? revision)) records.delete(id);
      nextSequence = Math.max(nextSequence, sequence + 1);
    }
    return { ...document, commit, nextSequence, records };
  }

  #backUp(bytes: Buffer): Promise<void> {
    return writeAtomic(join(this.#paths.home, `jobs.backup-${sha256(bytes).slice(0, 8)}.json`), bytes, 0o600);
  }
}

/** The idle records that have gone longest without a change, once there are enough of them. */
function overflow(records: Stored[]): Stored[] {
  const idle = records.filter(({ fields }) => !fields.supervision && !fields.untold);
  if (idle.length < KEPT_IDLE + ARCHIVE_BATCH) return [];
  const aged = idle.map((stored) => ({ stored, time: Date.parse(String(stored.fields.updatedAt)) || 0 }));
  aged.sort((a, b) => a.time - b.time || a.stored.fields.sequence - b.stored.fields.sequence);
  return aged.slice(0, -KEPT_IDLE).map(({ stored }) => stored);
}
