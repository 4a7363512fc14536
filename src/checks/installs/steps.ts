import { posix } from 'node:path';
import { inFolder, quoted } from '../suites/command-line.ts';
import type { Command } from '../suites/verify-file.ts';

/** A word that the shell passes on as it stands, or `&&`. Brackets are let through for pip's extras. */
const TOKEN =
  process.platform === 'win32'
    ? /&&|"[^"%]*"(?=\s|$)|[\w@+=:,./\\[\]-]+(?=\s|&&|$)/g
    : /&&|'[^']*'(?=\s|$)|"[^"$`\\]*"(?=\s|$)|[\p{L}\d_@%+=:,./[\]-]+(?=\s|&&|$)/gu;
/** After one of these, the rest of a line runs in a shell that is no longer as it began. */
const CHANGES_SHELL = /^(\.|source|export|set|unset|eval|exec|exit|umask|ulimit|alias|trap|pushd|call|conda|nvm)$/;

/** One program that a setup starts. */
export interface Step {
  command: Command;
  /** Where it runs, from the top of the workspace. */
  folder: string;
  /** Empty for a line that only a shell can read. */
  words: string[];
}

/** A line such as `cd web && npm ci && npm run build` is taken apart, so that its install can be told from its build. */
export function stepsOf(command: Command): Step[] {
  if (typeof command !== 'string') return [{ command, folder: '.', words: command }];
  const whole = [{ command, folder: '.', words: [] }];
  if (command.replace(TOKEN, '').trim() !== '') return whole;
  const calls: string[][] = [[]];
  for (const token of command.match(TOKEN) ?? []) {
    if (token === '&&') calls.push([]);
    else calls.at(-1)?.push(token);
  }

  const steps: Step[] = [];
  let folder = '.';
  for (const call of calls) {
    const words = call.map((token) => token.replace(/^(["'])(.*)\1$/, '$2'));
    const [program, to = ''] = words;
    if (!program || CHANGES_SHELL.test(program) || words.every((word) => word.includes('='))) return whole;
    if (program !== 'cd') steps.push({ command: inFolder(folder, call.join(' ')), folder, words });
    else {
      folder = pathFrom(folder, to);
      if (words.length !== 2 || to.startsWith('-') || isOutside(folder)) return whole;
    }
  }
  return steps.length > 0 ? steps : whole;
}

export function lineOf(folder: string, words: string[]): string {
  return inFolder(folder, words.map(quoted).join(' '));
}

/** A path as a command or a manifest gives it, from the top of the workspace. An absolute one stays so. */
export function pathFrom(folder: string, given: string): string {
  const path = given.replaceAll('\\', '/');
  return isOutside(path) && !path.startsWith('..') ? path : posix.join(folder, path).replace(/\/$/, '');
}

export function isOutside(path: string): boolean {
  return /^(\.\.(\/|$)|\/|~|[A-Za-z]:)/.test(path);
}
