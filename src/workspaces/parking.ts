import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { exists, replaceFile } from '../base/files.ts';
import { splitFields } from '../system/git.ts';
import { withinAny } from './files.ts';
import type { Head } from './git-folder.ts';
import { removeFolder } from './remove.ts';
import { gitOn, resetWorkspace, stateOf, type Workspace } from './workspace.ts';
import { removeWorktrees } from './worktrees.ts';

/** Moves a workspace away from its path, so that code which names that path cannot find its files there. */
export async function parkWorkspace(folder: string): Promise<void> {
  if (!(await exists(folder)) || (await isParked(folder))) return;
  await mkdir(stateOf({ folder }), { recursive: true });
  await replaceFile(folder, parkingOf(folder));
}

export function isParked(folder: string): Promise<boolean> {
  return exists(parkingOf(folder));
}

/** Undoes `parkWorkspace`. False when there is no such workspace, parked or not. */
export async function unparkWorkspace(folder: string): Promise<boolean> {
  if (await isParked(folder)) {
    // Whatever is at the path now was put there by a check.
    await removeFolder(folder);
    await replaceFile(parkingOf(folder), folder);
  }
  return exists(folder);
}

/**
 * Makes a parked workspace as good as a new one at `head`, and keeps what was installed in it: the ignored files, and
 * the paths in `unchanged`. Until it is unparked, a half-renewed one cannot be taken for somebody's work.
 */
export async function renewParked(workspace: Workspace, head: Head, unchanged: readonly string[]): Promise<void> {
  const parked = { ...workspace, folder: parkingOf(workspace.folder), state: stateOf(workspace) };
  // The agent's worktrees go. Their work is collected already, and the new git directory will not know them.
  await removeWorktrees(parked.folder, workspace.folder);
  await resetWorkspace({ ...parked, ...head });
  const isKept = withinAny(unchanged);
  for (const path of splitFields(await gitOn(parked, ['ls-files', '-z', '--others', '--exclude-standard']))) {
    // A name that ends in a slash is a repository of its own, whose files no commit of ours holds.
    if (!isKept(path) && !path.endsWith('/')) await removeFolder(join(parked.folder, path));
  }
}

function parkingOf(folder: string): string {
  return join(stateOf({ folder }), 'parked');
}
