import { join } from 'node:path';
import { TriangleError } from '../base/errors.ts';
import { clip, oneLine } from '../base/text.ts';
import { git, splitFields, tryGit } from '../system/git.ts';
import { OUR_IDENTITY } from '../system/snapshot.ts';
import { snapshotWorkspace } from './files.ts';
import { commonFolderOf } from './source.ts';
import { createWorkspace, removeWorkspace, type Workspace } from './workspace.ts';

/**
 * The tree that comes of making one commit's edit on `onto`. Where there are conflicts, the tree has their markers.
 * The workspace lasts for this call and no agent sees it, so its own git directory can be trusted.
 */
export async function replayCommit(scratch: Workspace, commit: string, onto: string) {
  const { repoPath, folder } = scratch;
  try {
    await createWorkspace({ ...scratch, commit: onto });
    const common = await commonFolderOf(repoPath);
    const env = { ...OUR_IDENTITY, GIT_OBJECT_DIRECTORY: join(common, 'objects') };
    const settings = ['-c', 'rerere.enabled=false', '-c', `lfs.storage=${join(common, 'lfs')}`];
    const picked = await tryGit(folder, [...settings, 'cherry-pick', '--no-commit', commit], { env });
    if (picked.exitCode === 0) return { tree: await git(folder, ['write-tree'], { env }), conflicts: [] };
    const conflicts = splitFields(await git(folder, ['diff', '--name-only', '-z', '--diff-filter=U']));
    if (conflicts.length > 0) return { tree: (await snapshotWorkspace(scratch, onto)).tree, conflicts };
    throw new TriangleError('git_failed', `The change could not be rebased: ${clip(oneLine(picked.stderr), 500)}`);
  } finally {
    await removeWorkspace(folder);
  }
}
