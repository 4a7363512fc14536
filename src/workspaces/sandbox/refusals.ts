import { posix } from 'node:path';
import type { Disk } from './disk.ts';
import { isWithin, type Rule, ruleFor } from './rules.ts';

const { dirname, join, relative, resolve } = posix;

const MAX_COMPLAINTS = 200;
const MAX_NOTICES = 3;
/** How far from the error's own words its path is looked for. An agent prints a tool's whole output as one line. */
const REACH_CHARS = 600;

const ERROR =
  /(read-only file system|EROFS)|no such file|ENOENT|cannot find module|directory nonexistent|connect to the docker/gi;
const PATH = /(?<=['"‘`])(?:\.\.)?\/[^'"’`\\\n]+(?=\\?['"’`])|(?<![\w.~/-])(?:\.\.)?\/[^\s'"‘’`\\:,;()[\]]+/g;

interface Complaint {
  path: string;
  isWrite: boolean;
  isFolder: boolean;
}

/** The kernel tells only the program what it refused, so all that we have is what the program then prints. */
export class Complaints {
  readonly #seen = new Map<string, Complaint>();
  readonly #cwd: string;

  constructor(cwd: string) {
    this.#cwd = cwd;
  }

  hear(line: string): void {
    for (const { index, 1: readOnly } of line.matchAll(ERROR)) {
      const isWrite = readOnly !== undefined;
      // Missing files are everyday errors, which must not crowd out a refused write.
      if (this.#seen.size >= MAX_COMPLAINTS * (isWrite ? 2 : 1)) return;
      const before =
        line
          .slice(Math.max(0, index - REACH_CHARS), index)
          .split('\\n')
          .at(-1) ?? '';
      const after = line.slice(index, index + REACH_CHARS).split('\\n')[0] ?? '';
      const written =
        after.match(PATH)?.[0] ??
        before
          .replace(/^\/bin\/\w*sh: /, '')
          .match(PATH)
          ?.at(-1);
      const path = written && resolve(this.#cwd, written.replace(/(?<=\w)\.$/, ''));
      if (path)
        this.#seen.set(`${isWrite} ${path}`, {
          path,
          isWrite,
          isFolder: /mkdir|create director/i.test(before + after),
        });
    }
  }

  /** A sentence for each of the first few that the rules explain, with what would allow it. */
  explain(
    rules: Rule[],
    { home, ours, profilePath }: { home: string; ours: string[]; profilePath: string },
    disk: Disk,
  ) {
    const notices = new Map<string, string>();
    for (const { path, isWrite, isFolder } of this.#seen.values()) {
      const real = disk.real(path);
      const access = ruleFor(rules, real)?.access;
      const isRefused = isWrite
        ? access === 'read' || access === 'hidden'
        : (access === 'hidden' || access === 'private') &&
          disk.kind(real) &&
          !rules.some((rule) => rule.path !== real && isWithin(real, rule.path));
      if (!isRefused) continue;
      const place = isWrite ? placeToAllow(real, isFolder, home, disk) : real;
      const short = isWithin(home, place) ? join('~', relative(home, place)) : place;
      const line = ours.some((folder) => isWithin(disk.real(folder), real))
        ? '"sandbox": false'
        : `"sandbox": {"${isWrite ? 'write' : 'read'}": [${JSON.stringify(short)}]}`;
      const what = isWrite ? `refused a write to ${path}` : `hid ${path}`;
      if (!notices.has(line))
        notices.set(line, `The sandbox ${what}. This line in ${profilePath} would allow it: ${line}`);
    }
    return [...notices.values()].slice(0, MAX_NOTICES);
  }
}

/** A program that writes one file mostly writes others beside it. A folder that is allowed and missing gets made. */
function placeToAllow(path: string, isFolder: boolean, home: string, disk: Disk): string {
  const [parent, kind] = [dirname(path), disk.kind(path)];
  if (!disk.kind(parent)) return placeToAllow(parent, true, home, disk);
  return isFolder || kind === 'folder' || (kind && parent === home) ? path : parent;
}
