import { copyFile, mkdtemp, rm, stat, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { exists, ifExists } from '../base/files.ts';
import type { Env } from '../base/home.ts';
import { git, gitFolderOf, tryGit } from './git.ts';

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
    // A split index would leave its shared part in the user's git directory.
    const settings = { 'core.splitIndex': 'false' };
    const env = { GIT_INDEX_FILE: join(folder, 'index'), ...asVariables(settings) };
    await edit(env, env.GIT_INDEX_FILE);
    return await git(cwd, ['write-tree'], { env });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The tree of the user's working folder as it stands: untracked files are in, ignored ones are out. */
export function snapshotTree(folder: string): Promise<string> {
  return buildTree(folder, async (env, indexPath) => {
    // Starting from the real index keeps staged and force-added files, and spares git from hashing every file.
    if (await copyIndex(join(await gitFolderOf(folder), 'index'), indexPath)) {
      // Otherwise an edit to a file that is marked assume-unchanged would be left out.
      await tryGit(folder, ['update-index', '-q', '--really-refresh'], { env });
    }
    await git(folder, ['add', '--all'], { env });
  });
}

/** False when there is no index to copy. */
export async function copyIndex(from: string, to: string): Promise<boolean> {
  const times = await ifExists(stat(from));
  if (!times) return false;
  await copyFile(from, to);
  // git trusts an entry only if it is older than the index, so the copy must not look newer.
  await utimes(to, times.atime, Math.floor(times.mtimeMs / 1000));
  return true;
}

/** Whether a submodule of the user's working folder has edits that no commit holds. */
export async function hasUncommittedSubmoduleEdits(folder: string): Promise<boolean> {
  if (!(await exists(join(folder, '.gitmodules')))) return false;
  return /^[12] .. S.(M|.U)/m.test(await git(folder, ['status', '--porcelain=v2', '--ignore-submodules=none']));
}

/** A commit that only we will see. It runs no hook, is not signed and moves no ref. */
export function commitTree(
  cwd: string,
  tree: string,
  parent: string | undefined,
  message: string,
  author?: Env,
): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', tree, ...(parent ? ['-p', parent] : [])];
  return git(cwd, args, { env: { ...OUR_IDENTITY, ...author }, input: message });
}

/** Settings as git takes them from the environment, after those that are there already. */
function asVariables(settings: Record<string, string>): Env {
  const first = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const pairs = Object.entries(settings).flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: `${first + Object.keys(settings).length}` };
}
