import { lstat, readdir } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { exists, ifExists, isInside, readUntrusted, realPath } from '../base/files.ts';
import { removeFolder } from './remove.ts';

const MAX_LINK_BYTES = 2 ** 16;

/** A second working tree that an agent has made with `git worktree add`. */
export interface Worktree {
  folder: string;
  /** Its path from the top of the workspace, if it lies inside. */
  within?: string;
  /** A commit's id or a branch's full name. */
  head: string;
  /** False when files are missing that nobody deleted, because it is sparse or was never checked out. */
  isWhole: boolean;
}

/** The worktrees of a workspace. One counts only if it links back, or an agent could have any folder read as its work. */
export async function worktreesOf(top: string): Promise<Worktree[]> {
  const entries = join(await realPath(top), '.git', 'worktrees');
  const found: Worktree[] = [];
  for (const name of (await ifExists(readdir(entries))) ?? []) {
    const entry = join(entries, name);
    const [link, head] = await Promise.all([lineOf(join(entry, 'gitdir')), lineOf(join(entry, 'HEAD'))]);
    const folder = await realPath(dirname(resolve(entry, link ?? '')));
    if (!link || !head || (await linkedGitFolder(folder)) !== entry) continue;
    const isWithin = await isInside(top, folder);
    found.push({
      folder,
      within: isWithin ? relative(await realPath(top), folder).replaceAll('\\', '/') : undefined,
      head: head.replace(/^ref: /, ''),
      isWhole: (await exists(join(entry, 'index'))) && !(await exists(join(entry, 'info', 'sparse-checkout'))),
    });
  }
  return found;
}

/** Removes the worktrees inside a workspace that has been moved from `origin`, where their links still point. */
export async function removeWorktrees(top: string, origin: string): Promise<void> {
  const entries = join(top, '.git', 'worktrees');
  for (const name of (await ifExists(readdir(entries))) ?? []) {
    const link = resolve(origin, '.git', 'worktrees', name, (await lineOf(join(entries, name, 'gitdir'))) ?? '');
    const moved = join(top, relative(await realPath(origin), link));
    if ((await isInside(top, dirname(moved))) && (await lineOf(moved))) await removeFolder(dirname(moved));
  }
}

/** The git directory that a folder's `.git` is or names, with every symlink resolved. */
export async function linkedGitFolder(folder: string): Promise<string | undefined> {
  const path = join(folder, '.git');
  const link = (await ifExists(lstat(path)))?.isDirectory() ? path : (await lineOf(path))?.replace(/^gitdir: /, '');
  return link && realPath(resolve(folder, link));
}

async function lineOf(path: string): Promise<string | undefined> {
  return (await readUntrusted(path, MAX_LINK_BYTES))?.trim();
}
