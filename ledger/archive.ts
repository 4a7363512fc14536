import { closeSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { sep } from 'node:path';
import { batchesOf } from '../src/base/collections.ts';
import { hasCode, TriangleError } from '../src/base/errors.ts';
import { uniqueName, writeAtomic } from '../src/base/files.ts';
import { tryParseJson } from '../src/base/json.ts';
import type { Summary } from './store.ts';
import { type Stored, summarize } from './stored.ts';

const SEGMENT_RECORDS = 500;
const FIRST_READ_BYTES = 16 * 1024;
const SEGMENT_NAME = /^\d+-[\w-]+\.jsonl$/;

/**
 * Idle records that have left jobs.json. A segment is a file of JSON lines: first the summaries, then the records.
 * Segments never change and have unique names, and the highest revision of a record wins, so one that a displaced or
 * killed writer left behind is harmless.
 *
 * Reads are synchronous: there are many small ones, and they cost several times less that way.
 */
export class Archive {
  readonly #folder: string;
  readonly #bySegment = new Map<string, Summary[]>();
  readonly #byId = new Map<string, Summary>();
  readonly #idByRequestKey = new Map<string, string>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Durable when it resolves. `commit` is the number of the commit that will drop these records from jobs.json. */
  async add(records: readonly Stored[], commit: number): Promise<void> {
    for (const batch of batchesOf(records, SEGMENT_RECORDS)) {
      const lines = [batch.map(summarize), ...batch.map(({ fields }) => fields)].map((line) => JSON.stringify(line));
      const name = `${String(commit).padStart(9, '0')}-${uniqueName()}.jsonl`;
      await writeAtomic(this.#pathOf(name), `${lines.join('\n')}\n`, 0o600);
    }
  }

  /** When a segment was last added or taken away, or 0. Costs the same however many there are. */
  changedAt(): number {
    return statSync(this.#folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  /** The commit of the newest segment, or 0. Opens no file. */
  lastCommit(): number {
    return this.#segments().reduce((last, name) => Math.max(last, Number.parseInt(name, 10)), 0);
  }

  summaries(): Summary[] {
    this.#refresh();
    return [...this.#byId.values()];
  }

  idOfRequestKey(requestKey: string): string | undefined {
    this.#refresh();
    return this.#idByRequestKey.get(requestKey);
  }

  read(ids: readonly string[]): Map<string, Stored> {
    const found = new Map<string, Stored>();
    if (ids.length === 0) return found;
    this.#refresh();
    const wanted = new Set(ids.flatMap((id) => this.#byId.get(id) ?? []));
    // The newest records are asked for most, so the search seldom goes far.
    for (const [segment, summaries] of [...this.#bySegment].reverse()) {
      if (wanted.size === 0) break;
      let lines: string[] | undefined;
      summaries.forEach((summary, index) => {
        if (!wanted.delete(summary)) return;
        lines ??= readFileSync(this.#pathOf(segment), 'utf8').split('\n');
        const fields = Object(tryParseJson(lines[index + 1] ?? ''));
        if (fields.id !== summary.id) throw this.#damaged(segment, index + 1);
        found.set(summary.id, { kind: summary.kind, fields });
      });
    }
    return found;
  }

  #refresh(): void {
    for (const segment of this.#segments()) {
      if (this.#bySegment.has(segment)) continue;
      // We wrote this line and nobody edits it. Validating each summary would double the cost of a cold listing.
      const summaries = tryParseJson(firstLine(this.#pathOf(segment)));
      if (!Array.isArray(summaries)) throw this.#damaged(segment, 0);
      summaries.forEach((summary: Summary) => {
        if (summary.revision <= (this.#byId.get(summary.id)?.revision ?? -1)) return;
        this.#byId.set(summary.id, summary);
        if (summary.requestKey) this.#idByRequestKey.set(summary.requestKey, summary.id);
      });
      this.#bySegment.set(segment, summaries);
    }
  }

  #pathOf(segment: string): string {
    return this.#folder + sep + segment;
  }

  #segments(): string[] {
    try {
      return readdirSync(this.#folder).filter((name) => SEGMENT_NAME.test(name));
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return [];
      throw error;
    }
  }

  #damaged(segment: string, line: number): TriangleError {
    return new TriangleError(
      'archive_damaged',
      `Line ${line + 1} of ${this.#pathOf(segment)} cannot be read. Restore that file from a backup, or move ` +
        'it out of the folder to go on without its records.',
    );
  }
}

/** One for all reads: a cold listing opens every segment, and a buffer for each would keep the collector busy. */
let buffer = Buffer.allocUnsafe(0);

function firstLine(path: string): string {
  const file = openSync(path, 'r');
  try {
    for (let size = FIRST_READ_BYTES; ; size *= 2) {
      if (buffer.length < size) buffer = Buffer.allocUnsafe(size);
      const start = buffer.subarray(0, readSync(file, buffer, 0, size, 0));
      const end = start.indexOf(10);
      if (end !== -1) return start.toString('utf8', 0, end);
      if (start.length < size) return start.toString();
    }
  } finally {
    closeSync(file);
  }
}
