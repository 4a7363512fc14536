import { join } from 'node:path';
import { decodeText } from '../../base/encoding.ts';
import { TriangleError } from '../../base/errors.ts';
import { git, splitFields, tryGit } from '../../system/git.ts';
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

  const input = blobs.map(({ id }) => `${id}\n`).join('');
  const { bytes } = await tryGit(repository, ['cat-file', '--batch'], { input, maxOutputBytes: 2 * LIMITS.modelBytes });
  const files = new Map<string, string>();
  let at = 0;
  for (const { id, size, name } of blobs) {
    const header = `${id} blob ${size}\n`;
    if (bytes.toString('latin1', at, at + header.length) !== header) {
      throw new TriangleError('git_failed', `git cannot read ${prefix}${name} at ${commit}. Run git fsck there.`);
    }
    at += header.length;
    files.set(name, decodeText(bytes.subarray(at, at + size)));
    at += size + 1;
  }
  return { folder, files, archives: [], warnings: [] };
}
