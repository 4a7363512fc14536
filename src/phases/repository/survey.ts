import { lstat, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { ifExists, readText } from '../../base/files.ts';
import { splitFields, tryGit } from '../../system/git.ts';

const MAX_SOURCE_BYTES = 2 ** 20;
const NOT_THE_PROJECTS = ['.git', 'node_modules', '.venv', 'venv', '__pycache__'];
/** Below `src`, such a name is a module's own. */
const BUILT = /(^|\/)(node_modules|vendor)\/|(^|\/)(dist|target|coverage)\/(?<!(^|\/)src\/.*)|\.min\.(js|css)$/;

const LANGUAGES: Record<string, string[]> = {
  typescript: ['.ts', '.tsx', '.mts', '.cts'],
  javascript: ['.js', '.jsx', '.mjs', '.cjs'],
  python: ['.py'],
  go: ['.go'],
  rust: ['.rs'],
  ruby: ['.rb'],
  java: ['.java'],
  kotlin: ['.kt'],
  csharp: ['.cs'],
  php: ['.php'],
  swift: ['.swift'],
  c: ['.c', '.h'],
  cpp: ['.cc', '.cpp', '.hpp'],
  shell: ['.sh', '.bash'],
};
const OTHER_TEXT: Record<string, string[]> = {
  yaml: ['.yml', '.yaml'],
  json: ['.json'],
  markdown: ['.md'],
  css: ['.css', '.scss'],
  html: ['.html'],
};
export const LANGUAGE_NAMES = Object.keys({ ...LANGUAGES, ...OTHER_TEXT });
const ALIASES: Record<string, string> = {
  ts: 'typescript',
  js: 'javascript',
  py: 'python',
  golang: 'go',
  bash: 'shell',
  sh: 'shell',
  'c++': 'cpp',
  'c#': 'csharp',
};

/** The project's own files, as git sees them where there is git: tracked or new, and not ignored. */
export async function listFiles(root: string): Promise<string[]> {
  const listed = await tryGit(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const files = new Set(listed.exitCode === 0 ? splitFields(listed.stdout) : []);
  if (listed.exitCode !== 0) for await (const file of walkFiles(root, '')) files.add(file);
  return [...files].filter((file) => !BUILT.test(file)).sort();
}

/** The regular files below a folder, ignored ones included. It follows no symlink. */
export async function* walkFiles(root: string, folder: string): AsyncGenerator<string> {
  for (const entry of (await ifExists(readdir(join(root, folder), { withFileTypes: true }))) ?? []) {
    const path = posix.join(folder, entry.name);
    if (entry.isFile()) yield path;
    else if (entry.isDirectory() && !NOT_THE_PROJECTS.includes(entry.name)) yield* walkFiles(root, path);
  }
}

/** Undefined for what is not source text: a deleted file, a symlink, a binary or a file over 1 MiB. */
export async function readSource(root: string, file: string): Promise<string | undefined> {
  const info = await ifExists(lstat(join(root, file)));
  const text = info?.isFile() && info.size <= MAX_SOURCE_BYTES && (await readText(join(root, file), MAX_SOURCE_BYTES));
  return text === false || text?.includes('\0') ? undefined : text;
}

export function languageOf(file: string): string | undefined {
  const extension = posix.extname(file).toLowerCase();
  return LANGUAGE_NAMES.find((name) => (LANGUAGES[name] ?? OTHER_TEXT[name])?.includes(extension));
}

export function isCode(file: string): boolean {
  return Object.hasOwn(LANGUAGES, languageOf(file) ?? '');
}

/** Our name for a language as a person wrote it, if we know its files. */
export function languageNamed(written: string): string | undefined {
  const name = written.toLowerCase();
  return LANGUAGE_NAMES.find((each) => each === name || each === ALIASES[name]);
}
