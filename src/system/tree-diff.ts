import { git } from './git.ts';

const RAW_ENTRY = /:(\d+) (\d+) (\w+) (\w+) (?:R\d*\0([^\0]+)|\w)\0([^\0]+)\0/g;

interface TreeEntry {
  mode: string;
  id: string;
}

/** A path that one of the trees lacks has no entry on that side. */
interface Difference {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
  /** Where `before` was, if `flags` have git find renames. */
  renamedFrom?: string;
}

/** The files that differ between two trees or commits. */
export async function diffTrees(
  repoPath: string,
  from: string,
  to: string,
  flags: string[] = [],
): Promise<Difference[]> {
  const listed = await git(repoPath, ['diff-tree', '-r', '-z', ...flags, '--end-of-options', from, to, '--']);
  const entry = (mode = '', id = '') => (Number(mode) === 0 ? undefined : { mode, id });
  return [...listed.matchAll(RAW_ENTRY)].map(([, oldMode, newMode, oldId, newId, renamedFrom, path = '']) => ({
    path,
    before: entry(oldMode, oldId),
    after: entry(newMode, newId),
    renamedFrom,
  }));
}
