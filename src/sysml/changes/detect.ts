import { relative } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { clip } from '../../base/text.ts';
import { git, repositoryRoot, resolveCommit, splitFields } from '../../system/git.ts';
import { readGitTree } from '../sources/git-tree.ts';
import { loadLibrary, sourcesOf } from '../sources/load.ts';
import { readTree, type Tree } from '../sources/tree.ts';
import { chooseRoot } from '../store/registry.ts';
import { type Comparison, compareModels } from './compare.ts';

/** Compares a root's model at the commit `base` with that at `head`, or else with the files as they stand. */
export async function detectChanges(
  env: Env,
  request: { path?: string; base: string; head?: string },
): Promise<Comparison> {
  const { root } = await chooseRoot(env, request.path);
  const onDisk = await readTree(root);
  const repository = await repositoryRoot(onDisk.folder);
  const prefix = `${relative(repository, onDisk.folder).replaceAll('\\', '/')}/`.replace(/^\/$/, '');
  const seenByGit = new Set(
    splitFields(await git(onDisk.folder, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'])),
  );

  const treeAt = async (revision: string): Promise<Tree> => {
    const commit = await resolveCommit(repository, revision);
    if (!commit) {
      throw new TriangleError(
        'unknown_revision',
        `${clip(revision, 100)} is no commit in ${repository}. Name one that is.`,
      );
    }
    const committed = [...(await readGitTree(repository, commit, prefix)).files];
    // Ignored files and those of submodules are in no commit here, but the model needs them in both versions.
    const outside = [...onDisk.files].filter(([name]) => !seenByGit.has(name));
    const inRoot = committed.filter(([name]) => root === onDisk.folder || onDisk.files.has(name));
    return { ...onDisk, files: new Map([...outside, ...inRoot]) };
  };
  const before = await sourcesOf(await treeAt(request.base), env);
  const current = await sourcesOf(onDisk, env);
  const after = request.head === undefined ? current : await sourcesOf(await treeAt(request.head), env);
  return compareModels(before.files, after.files, await loadLibrary(current.libraryPath));
}
