import { git } from '../../system/git.ts';
import { readObjects } from '../../system/git-objects.ts';
import { diffTrees } from '../../system/tree-diff.ts';
import type { Target } from '../running/run-suite.ts';

const SCRATCH_BRANCH = 'refs/dev-triangle/variant';
/** A small file that is renamed together with the function in it keeps few of its lines. */
const RENAMES = '--find-renames=20%';

interface Version {
  mode: string;
  id: string;
  /** Empty for a file that was not worth reading, or is too large. */
  text: string;
}

/** A rename is a deletion that has `renamedTo`, and an addition. */
export interface ChangedFile {
  path: string;
  before?: Version;
  after?: Version;
  renamedTo?: string;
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
  const differences = await diffTrees(repoPath, base, commit, [RENAMES, '--ignore-submodules=none']);
  const files = differences.flatMap(({ path, renamedFrom, ...sides }): ChangedFile[] => {
    const [before, after] = [sides.before, sides.after].map((entry) => entry && { ...entry, text: '' });
    if (!renamedFrom) return [{ path, before, after }];
    return [
      { path: renamedFrom, before, renamedTo: path },
      { path, after },
    ];
  });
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
  const script = [
    `commit ${SCRATCH_BRANCH}`,
    'mark :1',
    'committer Dev Triangle <dev-triangle@localhost> 0 +0000',
    data('A variant of a change, made to be checked'),
    `from ${start}^0`,
    // Deletions come first, since a file may take the place of a folder.
    ...[...edits.filter(({ to }) => !to), ...edits.filter(({ to }) => to)].map(importCommand),
    '',
    'get-mark :1',
    'ls :1 ""',
    // A branch that is left empty is never written.
    `reset ${SCRATCH_BRANCH}`,
    '',
  ];
  const args = ['-c', 'core.ignoreCase=false', 'fast-import', '--quiet'];
  const [commit = '', , , tree = ''] = (await git(repoPath, args, { input: script.join('\n') })).split(/\s+/);
  return { commit, tree };
}

function importCommand({ path, to }: Edit): string {
  const quoted = `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  if (!to) return `D ${quoted}`;
  return 'id' in to ? `M ${to.mode} ${to.id} ${quoted}` : `M ${to.mode} inline ${quoted}\n${data(to.text)}`;
}

function data(text: string): string {
  return `data ${Buffer.byteLength(text)}\n${text}`;
}
