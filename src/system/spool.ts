import { closeSync, fstatSync, ftruncateSync, mkdirSync, openSync, readSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { LineSplitter } from '../base/lines.ts';
import { redact } from '../base/redact.ts';
import { formatBytes, tail } from '../base/text.ts';

export type Stream = 'stdout' | 'stderr';

const MAX_LOG_BYTES = 16 * 2 ** 20;
/** A spool file is emptied once this much of it has been read. */
const MAX_SPOOL_BYTES = 32 * 2 ** 20;
const MAX_LINE_BYTES = 2 ** 20;
const TAIL_CHARS = 4000;
const CHUNK_BYTES = 64 * 1024;
const CHUNKS_PER_TURN = 256;

/**
 * Follows the two files that a program prints to, and writes them, redacted and capped, to its log. The log starts
 * afresh, so following an adopted program from the beginning repeats nothing.
 */
export class Spool {
  readonly tails = { stdout: '', stderr: '' };
  readonly #sources: { stream: Stream; file: number; offset: number; lines: LineSplitter; batch: string[] }[];
  readonly #buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  readonly #log: number;
  readonly #onLine: ((stream: Stream, line: string) => void) | undefined;
  #loggedBytes = 0;
  #inPrivateKey = false;

  constructor(folder: string, logPath: string, onLine?: (stream: Stream, line: string) => void) {
    mkdirSync(dirname(logPath), { recursive: true });
    this.#log = openSync(logPath, 'w', 0o600);
    this.#onLine = onLine;
    this.#sources = (['stdout', 'stderr'] as const).map((stream) => {
      const batch: string[] = [];
      const lines = new LineSplitter(MAX_LINE_BYTES, {
        line: (text) => batch.push(text),
        overlong: (_head, _tail, bytes) => batch.push(`[a line of ${formatBytes(bytes)} was left out]`),
      });
      return { stream, file: openSync(join(folder, stream), 'r+'), offset: 0, lines, batch };
    });
  }

  /** Takes in a bounded amount, so that a flood cannot keep the caller from its deadline. True when more is waiting. */
  async drain(): Promise<boolean> {
    let more = false;
    for (const source of this.#sources) {
      let size = CHUNK_BYTES;
      for (let turn = 0; size > 0 && turn < CHUNKS_PER_TURN; turn++) {
        size = readSync(source.file, this.#buffer, 0, CHUNK_BYTES, source.offset);
        source.offset += size;
        source.lines.push(this.#buffer.subarray(0, size));
        this.#take(source.stream, source.batch.splice(0));
      }
      if (source.offset >= MAX_SPOOL_BYTES) this.#trim(source);
      more ||= size > 0;
    }
    await breathe();
    return more;
  }

  /** Call when the program has ended. */
  async close(): Promise<void> {
    try {
      while (await this.drain());
      for (const { stream, lines, batch } of this.#sources) {
        lines.flush();
        this.#take(stream, batch.splice(0));
      }
      if (this.#loggedBytes > MAX_LOG_BYTES) {
        const notice = `[output past ${formatBytes(MAX_LOG_BYTES)} was left out; its end follows]`;
        this.#write(`${notice}\n${this.tails.stdout}${this.tails.stderr}`);
      }
    } finally {
      for (const file of [this.#log, ...this.#sources.map((source) => source.file)]) closeSync(file);
    }
  }

  /** Drops the backlog of a flood except for its end, where an agent's final event is. The writer appends. */
  #trim(source: { stream: Stream; file: number; offset: number; lines: LineSplitter; batch: string[] }): void {
    const end = Buffer.allocUnsafe(MAX_LINE_BYTES);
    const from = Math.max(source.offset, fstatSync(source.file).size - end.length / 2);
    const size = readSync(source.file, end, 0, end.length, from);
    ftruncateSync(source.file, 0);
    source.offset = 0;
    source.lines.push(end.subarray(0, size));
    this.#take(source.stream, source.batch.splice(0));
  }

  #take(stream: Stream, lines: string[]): void {
    if (lines.length === 0) return;
    if (this.#onLine) for (const line of lines) this.#onLine(stream, line);
    const isFull = this.#loggedBytes > MAX_LOG_BYTES;
    const text = `${lines.filter((line) => !this.#isKeyMaterial(line)).join('\n')}\n`;
    // Twice the tail, so that a secret cut by this slice is cut off again below.
    const safe = redact(isFull ? text.slice(-2 * TAIL_CHARS) : text);
    this.tails[stream] = tail(this.tails[stream] + safe, TAIL_CHARS);
    if (!isFull) this.#write(safe);
  }

  /** A private key spans lines, which may arrive apart. */
  #isKeyMaterial(line: string): boolean {
    if (this.#inPrivateKey && /^[\s+]*[\w+/=]+\s*$/.test(line)) return true;
    this.#inPrivateKey = line.endsWith('PRIVATE KEY-----') && !line.includes('-----END');
    return false;
  }

  #write(text: string): void {
    this.#loggedBytes += text.length;
    try {
      writeSync(this.#log, text);
    } catch {
      // A full disk costs the log, not the run.
    }
  }
}
