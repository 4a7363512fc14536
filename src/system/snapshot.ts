import { copyFile, mkdtemp, rm, stat, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ifExists } from '../base/files.ts';
import type { Env } from '../base/home.ts';
import { git, gitFolderOf, tryGit } from './git.ts';

const ONE_INDEX_FILE = ['-c', 'core.splitIndex=false'];

export const OUR_IDENTITY = {
  GIT_AUTHOR_NAME: 'Dev Triangle',
  GIT_AUTHOR_EMAIL: 'dev-triangle@localhost',
  GIT_COMMITTER_NAME: 'Dev Triangle',
  GIT_COMMITTER_EMAIL: 'dev-triangle@localhost',
};

/** Builds a tree in an index of its own, so that the user's is never touched. `edit` passes `env` to its git calls. */
export async function buildTree(cwd: string, edit: (env: Env, indexPath: string) => Promise<unknown>): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'dev-triangle-index-'));
  try {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    await edit(env, env.GIT_INDEX_FILE);
    return await git(cwd, ['write-tree'], { env });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/**
 * The tree of a working folder as it stands: untracked files are in, ignored ones are out.
 * The paths in `keep.paths` stay as they are in the commit `keep.asIn`, present or not.
 */
export function snapshotTree(folder: string, keep?: { paths: readonly string[]; asIn: string }): Promise<string> {
  return buildTree(folder, async (env, indexPath) => {
    // Starting from the real index keeps staged and force-added files, and spares git from hashing every file.
    const real = join(await gitFolderOf(folder), 'index');
    const times = await ifExists(stat(real));
    if (times) {
      await copyFile(real, indexPath);
      // git trusts an entry only if it is older than the index, so the copy must not look newer.
      await utimes(indexPath, times.atime, Math.floor(times.mtimeMs / 1000));
      // Otherwise an edit to a file that is marked assume-unchanged would be left out.
      await tryGit(folder, [...ONE_INDEX_FILE, 'update-index', '-q', '--really-refresh'], { env });
    }
    await git(folder, [...ONE_INDEX_FILE, 'add', '--all'], { env });
    if (keep && keep.paths.length > 0) {
      const args = [
        '--literal-pathspecs',
        'reset',
        '--quiet',
        keep.asIn,
        '--pathspec-from-file=-',
        '--pathspec-file-nul',
      ];
      await git(folder, args, { env, input: keep.paths.join('\0') });
    }
  });
}

/** A commit that only we will see. It runs no hook, is not signed and moves no ref. */
export function commitTree(cwd: string, tree: string, parent: string | undefined, message: string): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', tree, ...(parent ? ['-p', parent] : [])];
  return git(cwd, args, { env: OUR_IDENTITY, input: message });
}
