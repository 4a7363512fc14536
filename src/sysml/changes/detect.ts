import { relative } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { realPath } from '../../base/files.ts';
import { type Env, userPath } from '../../base/home.ts';
import { clip } from '../../base/text.ts';
import { git, repositoryRoot, resolveCommit, splitFields, tryGit } from '../../system/git.ts';
import { readGitTree } from '../sources/git-tree.ts';
import { loadLibrary } from '../sources/libraries.ts';
import { sourcesOf } from '../sources/load.ts';
import { noModelFiles, portable, readTree } from '../sources/tree.ts';
import { compareModels } from './compare.ts';

/**
 * What `sysml check` looks at: the work since the branch left `since`. Without that, in a suite, the change that is being
 * checked; and elsewhere the model's uncommitted edits, or with none, the last commit.
 */
export async function latestChange(env: Env, path: string, since: string | undefined) {
  const root = await realPath(userPath(path));
  const { folder } = await readTree(root);
  const from = async (base: string | undefined, commit = base) => ({
    base,
    ...(await detectChanges(env, root, { base: commit })),
  });
  if (since !== undefined) {
    // What the other branch has gained meanwhile is no loss of this one's.
    const { stdout } = await tryGit(folder, ['merge-base', '--end-of-options', since, 'HEAD']);
    return from(since, stdout.trim() || since);
  }
  const ofSuite = env.DEV_TRIANGLE_BASE && (await resolveCommit(folder, env.DEV_TRIANGLE_BASE));
  if (ofSuite) return from(ofSuite.slice(0, 12), ofSuite);
  if (!(await resolveCommit(folder, 'HEAD'))) return from(undefined);
  const uncommitted = await from('HEAD');
  if (uncommitted.files.length > 0) return uncommitted;
  // Read from the commit itself, so that a shallow clone's missing parent is an error, and no first commit.
  return from(/^tree \w+\nparent /.test(await git(folder, ['cat-file', 'commit', 'HEAD'])) ? 'HEAD^' : undefined);
}

/** Compares a model at the commit `base`, or else an empty one, with that at `head`, or else the files as they stand. */
export async function detectChanges(env: Env, root: string, request: { base?: string; head?: string }) {
  const onDisk = await readTree(root);
  const repository = await repositoryRoot(onDisk.folder);
  const prefix = `${portable(relative(repository, onDisk.folder))}/`.replace(/^\/$/, '');
  const seenByGit = new Set(
    splitFields(await git(onDisk.folder, ['ls-files', '-z', '--cached', '--others', '--exclude-standard'])),
  );

  const filesAt = async (revision: string) => {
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
    return (await sourcesOf({ ...onDisk, files: new Map([...outside, ...inRoot]) }, env)).files;
  };
  const current = await sourcesOf(onDisk, env);
  const before = request.base === undefined ? [] : await filesAt(request.base);
  const after = request.head === undefined ? current.files : await filesAt(request.head);
  if (current.files.length + before.length === 0) throw noModelFiles(root);
  return compareModels(before, after, await loadLibrary(current.libraries));
}
