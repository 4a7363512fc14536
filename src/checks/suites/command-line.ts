import { singleQuoted } from '../../base/shell.ts';

const IS_WINDOWS = process.platform === 'win32';

/** A word as the shell of a check has to be given it. */
export function quoted(word: string): string {
  if (IS_WINDOWS) return /^[\w@+:./\\-]+$/.test(word) ? word : `"${word.replaceAll('"', "'")}"`;
  return /^[\p{L}\d_@%+=:,./-]+$/u.test(word) ? word : singleQuoted(word);
}

/** A line that runs in a folder of the repository. The top is `.`. */
export function inFolder(folder: string, line: string): string {
  return folder === '.' ? line : `cd ${quoted(folder.replace(/^-/, './-'))} && ${line}`;
}

export function withVariable(name: string, value: string, line: string): string {
  return IS_WINDOWS ? `set "${name}=${value}" && ${line}` : `${name}=${quoted(value)} ${line}`;
}
