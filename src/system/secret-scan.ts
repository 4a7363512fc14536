import { createReadStream } from 'node:fs';
import { lstat, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { messageOf } from '../base/errors.ts';
import { ifExists } from '../base/files.ts';
import { LineSplitter } from '../base/lines.ts';
import { redact } from '../base/redact.ts';
import { formatBytes } from '../base/text.ts';
import { PATCH_FLAGS, streamGit, tryGit } from './git.ts';
import { findSecrets, type Match } from './secret-rules.ts';

const MAX_FINDINGS = 200;
const MAX_LINE_BYTES = 16 * 2 ** 20;
const WINDOW_CHARS = 64 * 1024;
/** Lines carried into the next window, so that a key's header is seen with its body. */
const OVERLAP_LINES = 6;
const COMMIT_MESSAGE = '(commit message)';

/** `--text`, because a `.gitattributes` line or one NUL byte would otherwise hide a file. */
const ADDED_LINES = [...PATCH_FLAGS, '--patch', '--text', '--unified=0', '--inter-hunk-context=0', '--no-relative'];

/** Where a likely secret is. Never the secret itself. */
export interface SecretFinding {
  path: string;
  type: string;
  line?: number;
  commit?: string;
}

export interface SecretScan {
  findings: SecretFinding[];
  /** Why some of it was not scanned. When this is set, an empty `findings` proves nothing. */
  incomplete?: string;
}

type Place = Pick<SecretFinding, 'path' | 'commit'>;

/** Scans the lines that `to` adds to `from`, for secrets that `from` does not hold. Each is a commit or a tree. */
export function scanDiff(repoPath: string, from: string, to: string, signal?: AbortSignal): Promise<SecretScan> {
  const args = ['diff-tree', '-r', '--find-renames', ...ADDED_LINES, '--end-of-options', from, to, '--'];
  return scan(signal, async (scanner) => {
    await streamGit(repoPath, args, (patch) => readPatches(patch, scanner), { signal });
    scanner.flush();
    const held = await heldIn(
      repoPath,
      from,
      scanner.found.flatMap(({ text }) => piecesOf(text)),
      signal,
    );
    scanner.found = scanner.found.filter(({ text }) => !piecesOf(text).every((piece) => held.has(piece)));
  });
}

/** What to search for. A key of several lines is cut up, since git searches by line and it may be indented anew. */
function piecesOf(secret: string): string[] {
  return (secret.includes('\n') && secret.match(/[A-Za-z0-9+/]{16,}/g)) || [secret.replaceAll('\n', ' ')];
}

/** Which of `texts` are somewhere in a commit or tree. They go by stdin, since anyone can read a command line. */
async function heldIn(repoPath: string, revision: string, texts: string[], signal?: AbortSignal): Promise<Set<string>> {
  if (texts.length === 0) return new Set();
  const onlyMatches = ['--only-matching', '-h', '--no-line-number', '--no-column', '--no-color'];
  const args = ['grep', '--fixed-strings', '--text', ...onlyMatches, '-f', '-', revision, '--'];
  const { stdout } = await tryGit(repoPath, args, { input: [...new Set(texts)].join('\n'), signal });
  return new Set(stdout.split('\n'));
}

/**
 * Scans all that pushing some commits would send: every version of every file, what merges add, and the messages.
 * `revisions` are as for `git log`, such as `['HEAD', '--not', '--remotes=origin']`.
 */
export function scanCommits(repoPath: string, revisions: readonly string[], signal?: AbortSignal): Promise<SecretScan> {
  const everything = ['--root', '--no-renames', '--diff-merges=first-parent', '--submodule=short'];
  // Messages are indented, so that none of their lines can pass for part of a patch.
  const format = ['--format=%x01%H%n%w(0,1,1)%B', '--no-show-signature', '--encoding=UTF-8'];
  const args = ['--no-replace-objects', 'log', ...ADDED_LINES, ...everything, ...format, ...revisions, '--'];
  return scan(signal, (scanner) => streamGit(repoPath, args, (log) => readPatches(log, scanner), { signal }));
}

/** Scans files, named relative to `folder`, as git would store them: a link is not followed, a missing file is none. */
export function scanFiles(folder: string, paths: Iterable<string>, signal?: AbortSignal): Promise<SecretScan> {
  return scan(signal, async (scanner) => {
    for (const path of paths) {
      signal?.throwIfAborted();
      scanner.moveTo({ path }, 1);
      try {
        const file = join(folder, path);
        const info = await ifExists(lstat(file));
        if (info?.isSymbolicLink()) scanner.add(await readlink(file));
        if (info?.isFile()) await readLines(createReadStream(file, { signal }), scanner, (line) => scanner.add(line));
      } catch (error) {
        scanner.incomplete ??= `${path} could not be read (${messageOf(error)})`;
      }
    }
  });
}

async function scan(signal: AbortSignal | undefined, feed: (scanner: Scanner) => Promise<void>): Promise<SecretScan> {
  const scanner = new Scanner();
  try {
    await feed(scanner);
  } catch (error) {
    scanner.incomplete ??= messageOf(error);
  }
  signal?.throwIfAborted();
  scanner.flush();
  const byLine = new Map(scanner.found.toReversed().map(({ at }) => [`${at.commit} ${at.line} ${at.path}`, at]));
  return {
    findings: [...byLine.values()].reverse(),
    ...(scanner.incomplete && { incomplete: redact(scanner.incomplete) }),
  };
}

function readPatches(stream: Readable, scanner: Scanner): Promise<void> {
  let part: 'message' | 'header' | 'hunk' = 'header';
  let place: Place = { path: '' };
  const onLine = (line: string) => {
    if (part === 'hunk' && line.startsWith('+')) {
      scanner.add(line.slice(1));
    } else if (line.startsWith('\x01')) {
      part = 'message';
      place = { path: COMMIT_MESSAGE, commit: line.slice(1) };
      scanner.moveTo(place, 1);
    } else if (line.startsWith('diff --git ')) {
      part = 'header';
    } else if (part === 'message') {
      scanner.add(line.slice(1));
    } else if (part === 'header' && line.startsWith('+++ ')) {
      place = { ...place, path: unquote(line.slice(4)).slice('b/'.length) };
    } else if (line.startsWith('@@ ')) {
      part = 'hunk';
      scanner.moveTo(place, Number(/ \+(\d+)/.exec(line)?.[1]));
    }
  };
  return readLines(stream, scanner, onLine, (head) => part !== 'hunk' || head.startsWith('+'));
}

async function readLines(
  stream: Readable,
  scanner: Scanner,
  line: (text: string) => void,
  matters: (head: string) => boolean = () => true,
): Promise<void> {
  const lines = new LineSplitter(MAX_LINE_BYTES, {
    line,
    overlong(head, tail, bytes) {
      line(`${head} ${tail}`);
      if (matters(head)) scanner.incomplete ??= `${scanner.place.path} has a line of ${formatBytes(bytes)}`;
    },
  });
  for await (const chunk of stream) lines.push(chunk);
  lines.flush();
}

/** git ends a name that has spaces with a tab, and quotes one that has stranger characters. */
function unquote(name: string): string {
  const bare = name.replace(/\t$/, '');
  return bare.startsWith('"') ? bare.slice(1, -1).replace(/\\(["\\])/g, '$1') : bare;
}

/** Takes lines in order, and holds no more than one window of them. */
class Scanner {
  found: { at: SecretFinding; text: string }[] = [];
  incomplete: string | undefined;
  place: Place = { path: '' };
  readonly #reported = new Set<string>();
  #window: { text: string; line: number }[] = [];
  #chars = 0;
  #nextLine = 1;

  moveTo(place: Place, line: number): void {
    if (place !== this.place) this.flush();
    this.place = place;
    this.#nextLine = line;
  }

  add(line: string): void {
    // Without its NULs, UTF-16 reads as ASCII.
    this.#window.push({ text: line.replaceAll('\0', ''), line: this.#nextLine++ });
    this.#chars += line.length + 1;
    if (this.#chars < WINDOW_CHARS) return;
    const overlap = this.#window.slice(-OVERLAP_LINES).map(({ text, line }) => ({ text: text.slice(-1000), line }));
    this.flush();
    this.#window = overlap;
  }

  flush(): void {
    const window = this.#window;
    this.#window = [];
    this.#chars = 0;
    if (window.length === 0) return;
    const matches = findSecrets(this.place.path, window.map(({ text }) => text).join('\n'));
    let end = 0;
    let next = 0;
    for (const { text, line } of window) {
      end += text.length + 1;
      for (let match = matches[next]; match && match.index < end; match = matches[++next]) {
        this.#report(match, line);
      }
    }
  }

  #report({ type, text }: Match, line: number): void {
    const key = `${this.place.commit} ${line} ${this.place.path} ${text}`;
    if (this.#reported.has(key)) return;
    if (this.found.length >= MAX_FINDINGS) {
      this.incomplete ??= `only the first ${MAX_FINDINGS} findings are listed`;
      return;
    }
    this.#reported.add(key);
    this.found.push({ at: { ...this.place, path: redact(this.place.path), type, line }, text });
  }
}
