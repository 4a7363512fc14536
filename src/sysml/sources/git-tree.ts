import { join } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { git, splitFields } from '../../system/git.ts';
import { readObjects } from '../../system/git-objects.ts';
import { LIMITS } from '../limits.ts';
import { isWanted, SizeLimit, type Tree } from './tree.ts';

/** The files below `prefix` (empty, or ending in a slash) as they are in a commit. Two git calls, however many. */
export async function readGitTree(repository: string, commit: string, prefix: string): Promise<Tree> {
  const folder = join(repository, prefix, '.');
  const args = ['--literal-pathspecs', 'ls-tree', '-r', '-z', '--long', commit, ...(prefix ? ['--', prefix] : [])];
  const blobs = splitFields(await git(repository, args)).flatMap((entry) => {
    const [, id = '', size, path = ''] = /^100\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
    const name = path.slice(prefix.length);
    return id && isWanted(name) ? [{ id, size: Number(size), name }] : [];
  });
  const limit = new SizeLimit(folder);
  for (const { name, size } of blobs) limit.count(join(folder, name), size);

  const ids = blobs.map(({ id }) => id);
  const objects = await readObjects(repository, ids, LIMITS.fileBytes);
  const files = new Map<string, string>();
  for (const { id, name } of blobs) {
    const text = objects.get(id)?.text;
    if (text === undefined)
      throw new TriangleError('git_failed', `git cannot read ${prefix}${name} at ${commit}. Run git fsck there.`);
    files.set(name, text);
  }
  return { folder, files, archives: [], warnings: [] };
}
