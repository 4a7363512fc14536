import { cp, lstat, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { TaskRecord } from '../../ledger/task.ts';
import { exists, ifExists } from '../base/files.ts';
import { type HomePaths, jobFolder } from '../base/home.ts';
import { redact } from '../base/redact.ts';
import { slug } from '../base/text.ts';
import type { Edit } from '../workspaces/collect.ts';
import { writePatch } from './change.ts';

/** Replaces the task's copies of the files that its worker wrote and git ignores. Returns their record. */
export async function keepIgnoredFiles(paths: HomePaths, id: string, folder: string, files: string[]) {
  const kept = ignoredFilesOf(paths, id);
  await rm(kept, { recursive: true, force: true });
  for (const file of files) await cp(join(folder, file), join(kept, file));
  return files.length > 0 ? { paths: files.slice(0, 100).map(redact), keptIn: kept } : undefined;
}

/** Gives them back to the worker, in a new folder. Nothing that is there is replaced or written through. */
export async function restoreIgnoredFiles(paths: HomePaths, id: string, folder: string): Promise<void> {
  const kept = ignoredFilesOf(paths, id);
  const hasRoom = async (from: string, to: string) => {
    const there = await ifExists(lstat(to));
    return !there || (there.isDirectory() && (await lstat(from)).isDirectory());
  };
  if (await exists(kept)) await cp(kept, folder, { recursive: true, filter: hasRoom });
}

/** Writes out a branch or a stash of the worker's that is no part of the change, and returns the warning for it. */
export async function keepAsPatch(paths: HomePaths, { id, repoPath }: TaskRecord, edit: Edit): Promise<string> {
  const path = join(jobFolder(paths.leftOut, id), `${slug(edit.name)}-${edit.to.slice(0, 8)}.patch`);
  await writePatch(repoPath, edit.from, edit.to, path);
  return `The worker left another version of some files in ${edit.name}. It is not in the change, and is kept as ${path}.`;
}

function ignoredFilesOf(paths: HomePaths, id: string): string {
  return join(jobFolder(paths.leftOut, id), 'files');
}
