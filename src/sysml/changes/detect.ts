import { relative } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { realPath } from '../../base/files.ts';
import { type Env, userPath } from '../../base/home.ts';
import { clip } from '../../base/text.ts';
import { git, repositoryRoot, resolveCommit, splitFields } from '../../system/git.ts';
import { readGitTree } from '../sources/git-tree.ts';
import { loadLibrary } from '../sources/libraries.ts';
import { sourcesOf } from '../sources/load.ts';
import { noModelFiles, portable, readTree, type Tree } from '../sources/tree.ts';
import { type Comparison, compareModels } from './compare.ts';

/**
 * What `sysml check` looks at: the uncommitted edits to a model, or with none, the last commit. A suite runs on a clean
 * checkout, in which that commit is the task's whole change.
 */
export async function latestChange(env: Env, path: string, base: string | undefined) {
  const root = await realPath(userPath(path));
  const first = await detectChanges(env, root, { base: base ?? 'HEAD' });
  if (base !== undefined || first.files.length > 0) return { base: base ?? 'HEAD', ...first };
  // Read from the commit itself, so that a shallow clone's missing parent is an error, and no first commit.
  const head = await git((await readTree(root)).folder, ['cat-file', 'commit', 'HEAD']);
  const parent = /^tree \w+\nparent /.test(head) ? 'HEAD^' : undefined;
  return { base: parent, ...(await detectChanges(env, root, { base: parent })) };
}

/** Compares a model at the commit `base`, or else an empty one, with that at `head`, or else the files as they stand. */
export async function detectChanges(
  env: Env,
  root: string,
  request: { base?: string; head?: string },
): Promise<Comparison> {
  const onDisk = await readTree(root);
  const repository = await repositoryRoot(onDisk.folder);
  const prefix = `${portable(relative(repository, onDisk.folder))}/`.replace(/^\/$/, '');
  const seenByGit = new Set(
    splitFields(await git(onDisk.folder, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'])),
  );

  const treeAt = async (revision: string): Promise<Tree> => {
    const commit = await resolveCommit(repository, revision);
    if (!commit) {
      throw new TriangleError(
        'unknown_revision',
        `${clip(revision, 100)} is no commit in ${repository}. Name one that is, or fetch it.`,
      );
    }
    const committed = [...(await readGitTree(repository, commit, prefix)).files];
    // Ignored files and those of submodules are in no commit here, but the model needs them in both versions.
    const outside = [...onDisk.files].filter(([name]) => !seenByGit.has(name));
    const inRoot = committed.filter(([name]) => root === onDisk.folder || onDisk.files.has(name));
    return { ...onDisk, files: new Map([...outside, ...inRoot]) };
  };
  const filesAt = async (revision: string) => (await sourcesOf(await treeAt(revision), env)).files;
  const current = await sourcesOf(onDisk, env);
  const before = request.base === undefined ? [] : await filesAt(request.base);
  const after = request.head === undefined ? current.files : await filesAt(request.head);
  if (current.files.length + before.length === 0) throw noModelFiles(root);
  return compareModels(before, after, await loadLibrary(current.libraries));
}
