import { git, splitFields } from '../system/git.ts';
import { buildTree, commitTree } from '../system/snapshot.ts';
import { readObjects } from './objects.ts';
import type { Target } from './run-suite.ts';

interface Version {
  mode: string;
  id: string;
  /** Empty for a file that was not worth reading, or is too large. */
  text: string;
}

/** A rename is a deletion and an addition. */
export interface ChangedFile {
  path: string;
  before?: Version;
  after?: Version;
}

/** Gives a path a stored version or, with `text`, a new one. Without `to`, it deletes the path. */
export interface Edit {
  path: string;
  to?: { mode: string; id: string } | { mode: string; text: string };
}

export async function readChangedFiles(
  repoPath: string,
  base: string,
  commit: string,
  isWorthReading: (path: string) => boolean,
): Promise<ChangedFile[]> {
  const args = [
    'diff-tree',
    '-r',
    '-z',
    '--no-renames',
    '--ignore-submodules=none',
    '--end-of-options',
    base,
    commit,
    '--',
  ];
  const fields = splitFields(await git(repoPath, args));
  const files: ChangedFile[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode = '', newMode = '', oldId = '', newId = ''] = fields[index]?.slice(1).split(' ') ?? [];
    const version = (mode: string, id: string) => (Number(mode) === 0 ? undefined : { mode, id, text: '' });
    files.push({ path: fields[index + 1] ?? '', before: version(oldMode, oldId), after: version(newMode, newId) });
  }
  const versions = files
    .flatMap(({ path, before, after }) => (isWorthReading(path) ? [before, after] : []))
    .filter((version) => version !== undefined);
  const objects = await readObjects(
    repoPath,
    versions.map(({ id }) => id),
  );
  for (const version of versions) version.text = objects.get(version.id)?.text ?? '';
  return files;
}

/** The edit that gives `version` another text; none when that is the text it has. */
export function rewrite(path: string, version: Version, text: string): Edit[] {
  return text === version.text ? [] : [{ path, to: { mode: version.mode, text } }];
}

/** A commit that differs from `start` by these edits. No ref holds it, so git will collect it. */
export async function commitEdits(repoPath: string, start: string, edits: readonly Edit[]): Promise<Target> {
  const entries: string[] = [];
  for (const { path, to } of edits) {
    if (to && 'id' in to) entries.push(`${to.mode} ${to.id}\t${path}\0`);
    else if (to) entries.push(`${to.mode} ${await storeText(repoPath, to.text)}\t${path}\0`);
  }
  const deleted = edits.flatMap(({ path, to }) => (to ? [] : [`${path}\0`]));
  const tree = await buildTree(repoPath, async (env) => {
    const whole = ['-c', 'core.sparseCheckout=false', '-c', 'core.splitIndex=false'];
    await git(repoPath, [...whole, 'read-tree', start], { env });
    const update = async (flags: string[], lines: string[]) =>
      lines.length > 0 && git(repoPath, [...whole, 'update-index', '-z', ...flags], { env, input: lines.join('') });
    await update(['--force-remove', '--stdin'], deleted);
    await update(['--index-info'], entries);
  });
  return { tree, commit: await commitTree(repoPath, tree, start, 'A variant of a change, made to be checked') };
}

function storeText(repoPath: string, text: string): Promise<string> {
  return git(repoPath, ['hash-object', '-w', '--no-filters', '--stdin'], { input: text });
}
