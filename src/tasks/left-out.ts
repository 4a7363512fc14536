import { cp, lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { type Artifact, type Artifacts, saveArtifact } from '../../ledger/artifacts.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { exists, ifExists } from '../base/files.ts';
import { fileName } from '../base/home.ts';
import { redact } from '../base/redact.ts';
import { slug } from '../base/text.ts';
import type { Edit } from '../workspaces/collect.ts';
import { patchBetween } from './change.ts';

/** Replaces the task's copies of the files that its worker wrote and git ignores. Returns their record. */
export async function keepIgnoredFiles(artifacts: Artifacts, id: string, folder: string, files: string[]) {
  const kept = artifacts.localPath(leftOut(id, 'files'));
  await artifacts.remove(leftOut(id, 'files'));
  // Copied as files, since a script must come back executable.
  for (const file of files) await cp(join(folder, file), join(kept, file));
  return files.length > 0 ? { paths: files.slice(0, 100).map(redact), keptIn: kept } : undefined;
}

/** Gives them back to the worker, in a new folder. Nothing that is there is replaced or written through. */
export async function restoreIgnoredFiles(artifacts: Artifacts, id: string, folder: string): Promise<void> {
  const kept = artifacts.localPath(leftOut(id, 'files'));
  const hasRoom = async (from: string, to: string) => {
    const there = await ifExists(lstat(to));
    return !there || (there.isDirectory() && (await lstat(from)).isDirectory());
  };
  if (await exists(kept)) await cp(kept, folder, { recursive: true, filter: hasRoom });
}

/** Writes out a branch or a stash of the worker's that is no part of the change, and returns the warning for it. */
export async function keepAsPatch(artifacts: Artifacts, task: TaskRecord, edit: Edit): Promise<string> {
  const path = await savePatch(artifacts, task, edit);
  return `The worker left another version of some files in ${edit.name}. It is not in the change, and is kept as ${path}.`;
}

/** Returns the patch's path. */
export function savePatch(artifacts: Artifacts, { id, repoPath }: TaskRecord, edit: Edit): Promise<string> {
  const patch = leftOut(id, `${slug(edit.name)}-${edit.to.slice(0, 8)}.patch`);
  return saveArtifact(artifacts, patch, patchBetween(repoPath, edit.from, edit.to));
}

function leftOut(id: string, name: string): Artifact {
  return { kind: 'left-out', key: `${fileName(id)}/${name}` };
}
