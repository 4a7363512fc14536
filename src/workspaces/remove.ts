import { chmod, lstat, readdir, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { hasCode } from '../base/errors.ts';
import { ifExists, isInside } from '../base/files.ts';
import { gitLinkOf } from '../system/git.ts';

/** Deletes a folder in which anything may have run. No symlink is followed. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = () => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async (error) => {
    if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
    await makeWritable(folder);
    await remove();
  });
}

/** Leaves nothing at `folder` but the entries in `kept`, if it is a folder and has them. */
export async function emptyFolder(folder: string, kept: readonly string[]): Promise<void> {
  if (!(await ifExists(lstat(folder)))?.isDirectory()) return removeFolder(folder);
  for (const name of await readdir(folder)) if (!kept.includes(name)) await removeFolder(join(folder, name));
}

/**
 * Version 0.1.0 made a task's folder a linked worktree, which has an entry in the user's repository. This removes that
 * one entry, where `git worktree prune` would also touch the user's own.
 */
export async function removeWorktreeEntry(folder: string): Promise<void> {
  const entry = resolve(folder, (await gitLinkOf(folder)) ?? '.');
  const backLink =
    basename(dirname(entry)) === 'worktrees' && (await ifExists(readFile(join(entry, 'gitdir'), 'utf8')));
  if (backLink && (await isInside(folder, resolve(entry, backLink.trim())))) await removeFolder(entry);
}

/** A test or a setup may leave read-only folders, as Go's module cache does. */
async function makeWritable(folder: string): Promise<void> {
  await ifExists(chmod(folder, 0o700));
  for (const entry of (await ifExists(readdir(folder, { withFileTypes: true }))) ?? []) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
  }
}
