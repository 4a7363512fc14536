import { join } from 'node:path';
import { hasCode, TriangleError } from '../base/errors.ts';
import { clip, oneLine } from '../base/text.ts';
import { git, splitFields, tryGit } from '../system/git.ts';
import { buildTree, OUR_IDENTITY } from '../system/snapshot.ts';
import { snapshotWorkspace } from './files.ts';
import { commonFolderOf } from './source.ts';
import { createWorkspace, removeWorkspace, type Workspace } from './workspace.ts';

/**
 * The tree that comes of making one commit's edit on `onto`. Where there are conflicts, the tree has their markers.
 * The workspace lasts for this call and no agent sees it, so its own git directory can be trusted.
 */
export async function replayCommit(scratch: Workspace, commit: string, onto: string) {
  const { repoPath, folder } = scratch;
  const tree = await replayWithoutFiles(repoPath, commit, onto);
  if (tree) return { tree, conflicts: [] };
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

/** Where the two sides changed different files, no checkout is needed. A deletion may be half a rename, which needs one. */
async function replayWithoutFiles(repoPath: string, commit: string, onto: string): Promise<string | undefined> {
  const base = `${commit}^`;
  const deletions = (to: string) => git(repoPath, ['diff-tree', '-r', '--name-only', '--diff-filter=D', base, to]);
  if ((await Promise.all([commit, onto].map(deletions))).some(Boolean)) return undefined;
  const merge = ['read-tree', '-m', '-i', '--aggressive', '--no-sparse-checkout', base, onto, commit];
  return buildTree(repoPath, (env) => git(repoPath, merge, { env })).catch((error) => {
    if (hasCode(error, 'git_failed')) return undefined;
    throw error;
  });
}
