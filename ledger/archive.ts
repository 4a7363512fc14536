import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, TriangleError } from '../src/base/errors.ts';
import { uniqueName, writeAtomic } from '../src/base/files.ts';
import { tryParseJson } from '../src/base/json.ts';
import type { Summary } from './store.ts';
import { type Stored, summarize } from './stored.ts';

const SEGMENT_RECORDS = 500;
const SEGMENT_NAME = /^\d+-[\w-]+\.jsonl$/;

interface Entry {
  summary: Summary;
  segment: string;
  line: number;
}

/**
 * Idle records that have left jobs.json. A segment is a file of JSON lines: first the summaries, then the records.
 * Segments never change and have unique names, and the highest revision of a record wins, so one that a displaced or
 * killed writer left behind is harmless.
 *
 * Reads are synchronous: there are many small ones, and they cost several times less that way.
 */
export class Archive {
  readonly #folder: string;
  readonly #loaded = new Set<string>();
  readonly #byId = new Map<string, Entry>();
  readonly #idByRequestKey = new Map<string, string>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Durable when it resolves. `commit` is the number of the commit that will drop these records from jobs.json. */
  async add(records: readonly Stored[], commit: number): Promise<void> {
    for (let start = 0; start < records.length; start += SEGMENT_RECORDS) {
      const batch = records.slice(start, start + SEGMENT_RECORDS);
      const lines = [batch.map(summarize), ...batch.map(({ fields }) => fields)].map((line) => JSON.stringify(line));
      const name = `${String(commit).padStart(9, '0')}-${uniqueName()}.jsonl`;
      await writeAtomic(join(this.#folder, name), `${lines.join('\n')}\n`, 0o600);
    }
  }

  /** The commit of the newest segment, or 0. Opens no file. */
  lastCommit(): number {
    return this.#segments().reduce((last, name) => Math.max(last, Number.parseInt(name, 10)), 0);
  }

  summaries(): Summary[] {
    this.#refresh();
    return Array.from(this.#byId.values(), ({ summary }) => summary);
  }

  idOfRequestKey(requestKey: string): string | undefined {
    this.#refresh();
    return this.#idByRequestKey.get(requestKey);
  }

  read(ids: readonly string[]): Map<string, Stored> {
    const found = new Map<string, Stored>();
    if (ids.length > 0) this.#refresh();
    const opened = new Map<string, string[]>();
    for (const { summary, segment, line } of ids.flatMap((id) => this.#byId.get(id) ?? [])) {
      const lines = opened.get(segment) ?? readFileSync(join(this.#folder, segment), 'utf8').split('\n');
      opened.set(segment, lines);
      const fields = Object(tryParseJson(lines[line] ?? ''));
      if (fields.id !== summary.id) throw this.#damaged(segment, line);
      found.set(summary.id, { kind: summary.kind, fields });
    }
    return found;
  }

  #refresh(): void {
    for (const segment of this.#segments()) {
      if (this.#loaded.has(segment)) continue;
      // We wrote this line and nobody edits it. Validating each summary would double the cost of a cold listing.
      const summaries = tryParseJson(firstLine(join(this.#folder, segment)));
      if (!Array.isArray(summaries)) throw this.#damaged(segment, 0);
      summaries.forEach((summary: Summary, index) => {
        if (summary.revision <= (this.#byId.get(summary.id)?.summary.revision ?? -1)) return;
        this.#byId.set(summary.id, { summary, segment, line: index + 1 });
        if (summary.requestKey) this.#idByRequestKey.set(summary.requestKey, summary.id);
      });
      this.#loaded.add(segment);
    }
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
      `Line ${line + 1} of ${join(this.#folder, segment)} cannot be read. Restore that file from a backup, or move ` +
        'it out of the folder to go on without its records.',
    );
  }
}

function firstLine(path: string): string {
  const file = openSync(path, 'r');
  try {
    const chunks: Buffer[] = [];
    for (;;) {
      const buffer = Buffer.allocUnsafe(32 * 1024);
      const chunk = buffer.subarray(0, readSync(file, buffer));
      const end = chunk.indexOf(10);
      chunks.push(end === -1 ? chunk : chunk.subarray(0, end));
      if (end !== -1 || chunk.length === 0) return Buffer.concat(chunks).toString();
    }
  } finally {
    closeSync(file);
  }
}
