import { lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists } from '../base/files.ts';
import { removeWorkspace } from '../workspaces/workspace.ts';

export async function namesIn(folder: string): Promise<string[]> {
  return (await ifExists(readdir(folder))) ?? [];
}

/** The files directly in a folder. A link to a folder has none. */
export async function plainFilesIn(folder: string): Promise<string[]> {
  return (await entriesOf(folder)).filter((entry) => entry.isFile()).map(({ name }) => join(folder, name));
}

/** The size of a file or a folder, and when anything in it last changed. Links are never followed. */
export async function measure(path: string): Promise<{ bytes: number; changedAt: number }> {
  const info = await lstat(path).catch(() => undefined);
  if (!info?.isDirectory()) return { bytes: info?.size ?? 0, changedAt: info?.mtimeMs ?? 0 };
  const total = { bytes: 0, changedAt: info.mtimeMs };
  // A folder that cannot be read is reported when it cannot be removed.
  const names = await readdir(path).catch(() => []);
  for (const { bytes, changedAt } of await Promise.all(names.map((name) => measure(join(path, name))))) {
    total.bytes += bytes;
    total.changedAt = Math.max(total.changedAt, changedAt);
  }
  return total;
}

/** Removes a job's folder of workspaces. A link is removed, never what it points at. */
export async function removeWorkspaces(folder: string): Promise<void> {
  for (const entry of await entriesOf(folder)) {
    if (entry.isDirectory()) await removeWorkspace(join(folder, entry.name));
  }
  await removePath(folder);
}

export function removePath(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

async function entriesOf(folder: string) {
  const isFolder = (await ifExists(lstat(folder)))?.isDirectory();
  return isFolder ? readdir(folder, { withFileTypes: true }) : [];
}
