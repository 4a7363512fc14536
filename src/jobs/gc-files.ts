import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Artifact } from '../../ledger/artifacts.ts';
import { ifExists, measure, removePath } from '../base/files.ts';
import type { Runtime } from '../system/runtime.ts';
import { removeWorkspace } from '../workspaces/workspace.ts';

/** Briefs and results are part of a record, and stay with it. */
const COLLECTED = ['logs', 'patch', 'left-out', 'receipt'] as const;
const SCRATCH = [
  ['spool', 'spool'],
  ['worktree', 'worktrees'],
  ['cache', 'cache'],
  ['answer', 'answers'],
] as const;

/** An artifact or a group of them, or an entry of one of this machine's scratch folders. */
export type HomeFile = { path: string } & (Artifact | { kind: (typeof SCRATCH)[number][0] });

export async function homeFiles({ artifacts, paths, team }: Runtime): Promise<HomeFile[]> {
  const found: HomeFile[] = [];
  for (const kind of team ? [...COLLECTED, 'commit' as const] : COLLECTED) {
    for (const { key } of await artifacts.list(kind)) {
      // Our own log is bounded already.
      if (!key.startsWith('dev-triangle.log')) found.push({ kind, key, path: artifacts.localPath({ kind, key }) });
    }
  }
  for (const [kind, folder] of SCRATCH) {
    for (const name of await namesIn(paths[folder])) found.push({ kind, path: join(paths[folder], name) });
  }
  return found;
}

export async function namesIn(folder: string): Promise<string[]> {
  return (await ifExists(readdir(folder))) ?? [];
}

export function measureFile({ artifacts }: Runtime, file: HomeFile) {
  return 'key' in file ? artifacts.measure(file) : measure(file.path);
}

/** A link is removed, never what it points at. */
export async function removeFile({ artifacts }: Runtime, file: HomeFile): Promise<void> {
  if ('key' in file) return artifacts.remove(file);
  if (file.kind === 'worktree' && (await ifExists(lstat(file.path)))?.isDirectory()) {
    for (const entry of await readdir(file.path, { withFileTypes: true })) {
      if (entry.isDirectory()) await removeWorkspace(join(file.path, entry.name));
    }
  }
  await removePath(file.path);
}
