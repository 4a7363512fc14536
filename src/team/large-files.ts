import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { type Artifacts, chunksOf, largeFilesOf } from '../../ledger/artifacts.ts';
import { exists } from '../base/files.ts';
import type { OwnCommit } from '../core/own-commits.ts';
import { lfsObjectsSince, lfsPathOf, storeLfsObject } from '../workspaces/lfs.ts';
import { commonFolderOf } from '../workspaces/source.ts';

// What Git LFS keeps for a commit travels beside its pack, and reaches the remote only when the commit does.

/** Leaves out what one of the task's `earlier` commits carries, and what came from the remote and was never fetched. */
export async function shareLargeFiles(artifacts: Artifacts, repoPath: string, own: OwnCommit, earlier: OwnCommit[]) {
  const common = await commonFolderOf(repoPath);
  if (!(await exists(join(common, 'lfs', 'objects')))) return;
  for (const id of await lfsObjectsSince(repoPath, own.base, own.commit)) {
    const carried = await Promise.all(earlier.map(({ commit }) => artifacts.measure(largeFilesOf(commit, id))));
    if (carried.some(({ bytes }) => bytes > 0) || !(await exists(lfsPathOf(common, id)))) continue;
    await artifacts.write(largeFilesOf(own.commit, id), createReadStream(lfsPathOf(common, id)));
  }
  await rm(artifacts.localPath(largeFilesOf(own.commit)), { recursive: true, force: true });
}

export async function fetchLargeFiles(artifacts: Artifacts, mirror: string, commit: string): Promise<void> {
  for (const file of await artifacts.list('commit', largeFilesOf(commit).key))
    await storeLfsObject(join(mirror, '.git'), posix.basename(file.key), () => chunksOf(artifacts, file));
}
