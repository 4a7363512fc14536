import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { tryParseJson } from '../../base/json.ts';

const MAX_COMPLAINTS = 200;
/** How far from the error's own words its path is looked for, so that a very long line costs little. */
const REACH_CHARS = 600;

const REFUSED_WRITE = /read-only file system|EROFS/i;
const NOT_FOUND = /no such file|ENOENT|cannot find module|directory nonexistent|connect to the docker/i;
/** ssh names no file when it finds neither keys nor known hosts. */
const SSH_FAILED = /Permission denied \(publickey|Host key verification failed/i;
const ERROR = new RegExp([REFUSED_WRITE, NOT_FOUND, SSH_FAILED].map(({ source }) => source).join('|'), 'gi');

const QUOTED_PATH = /(?<=['"‘`])(?:\.\.)?\/[^'"’`\\]+(?=['"’`])/;
const BARE_PATH = /(?<![\w.~/-])(?:\.\.)?\/[^\s'"‘’`\\:,;()[\]]+/;
const PATH = new RegExp(`${QUOTED_PATH.source}|${BARE_PATH.source}`, 'g');
/** As in `cannot create /my files/a: `, where the colon shows that the space belongs to the path. */
const PATH_BEFORE_COLON = /(?<!\S)\/(?:(?! \/)[^:'"‘’`])+(?=: $)/;
/** A shell or a tool starts its message with its own path, or its script's and a line number. */
const SPEAKER = /^\S*\/bin\/[^\s/]+: (?=\S)|^\/\S+: (line )?\d+: /;

export interface Complaint {
  /** Absolute, or from `~/`. */
  path: string;
  isWrite: boolean;
  isFolder: boolean;
}

/**
 * The paths that a run said it could not write or find. The kernel tells only the program what it refused, so what the
 * program then prints is all that we have.
 */
export class Complaints {
  readonly #seen = new Map<string, Complaint>();
  readonly #cwd: string;

  constructor(cwd: string) {
    this.#cwd = cwd;
  }

  hear(printed: string): void {
    if (printed.search(ERROR) === -1) return;
    for (const line of linesWithin(printed)) {
      for (const { index, 0: error } of line.matchAll(ERROR)) {
        const isWrite = REFUSED_WRITE.test(error);
        // Missing files are everyday errors, which must not crowd out a refused write.
        if (this.#seen.size >= MAX_COMPLAINTS * (isWrite ? 2 : 1)) continue;
        const before = line.slice(Math.max(0, index - REACH_CHARS), index);
        const after = line.slice(index, index + REACH_CHARS);
        const path = SSH_FAILED.test(error) ? '~/.ssh' : this.#pathNear(before, after);
        const isFolder = /mkdir|create director/i.test(before + after);
        if (path) this.#seen.set(`${isWrite} ${path}`, { path, isWrite, isFolder });
      }
    }
  }

  /** Refused writes come first. */
  list(): Complaint[] {
    return [...this.#seen.values()].sort((a, b) => Number(b.isWrite) - Number(a.isWrite));
  }

  #pathNear(before: string, after: string): string | undefined {
    const subject = before.replace(SPEAKER, '');
    const written = after.match(PATH)?.[0] ?? PATH_BEFORE_COLON.exec(subject)?.[0] ?? subject.match(PATH)?.at(-1);
    return written && posix.resolve(this.#cwd, written.replace(/(?<=\w)\.$/, ''));
  }
}

/** An agent prints a command and its whole output as one line of JSON. This gives the lines of every text in it. */
function linesWithin(printed: string): string[] {
  const lines: string[] = [];
  const pending: unknown[] = [printed];
  for (const item of pending) {
    if (typeof item === 'object' && item !== null) for (const value of Object.values(item)) pending.push(value);
    if (typeof item !== 'string') continue;
    for (const line of item.split('\n')) {
      const event = line.startsWith('{') ? tryParseJson(line) : undefined;
      if (event) pending.push(event);
      else lines.push(stripVTControlCharacters(line));
    }
  }
  return lines;
}
