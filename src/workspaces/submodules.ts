import { lstat, mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../base/errors.ts';
import { exists, ifExists, isInside } from '../base/files.ts';
import { copyIndex } from '../system/snapshot.ts';
import { looseFiles } from './files.ts';
import { hasReflogs } from './history.ts';
import { gitLinksOf, recordOf, stateOf, submoduleOf, type Workspace } from './workspace.ts';
import { linkedGitFolder } from './worktrees.ts';

/** Whether anything was done in a submodule, to its files or with git. */
export async function hasSubmoduleWork(workspace: Workspace): Promise<boolean> {
  const record = await recordOf(workspace);
  if (!record?.submodules.length && !(await exists(join(workspace.folder, '.gitmodules')))) return false;
  // Without the record we cannot tell, and assuming edits keeps the folder.
  if (!record) return true;
  for (const { path } of await gitLinksOf(workspace)) {
    const inner = submoduleOf(workspace, path);
    if (!(await ifExists(lstat(inner.folder)))?.isDirectory() || (await readdir(inner.folder)).length === 0) continue;
    const isTouched = record.submodules.includes(path)
      ? (await hasReflogs(inner)) || (await hasEdits(inner)) || (await hasSubmoduleWork(inner))
      : await hasEditsSinceCloning(workspace, inner.folder);
    if (isTouched) return true;
  }
  return false;
}

/** For a submodule that was cloned inside the workspace. We have no index of it, so its own has to serve. */
async function hasEditsSinceCloning(workspace: Workspace, folder: string): Promise<boolean> {
  const gitFolder = await linkedGitFolder(folder);
  if (!gitFolder || !(await isInside(workspace.folder, gitFolder))) return true;
  const [index, state] = [join(gitFolder, 'index'), join(stateOf(workspace), 'cloned')];
  if (!(await ifExists(lstat(index)))?.isFile()) return true;
  await mkdir(state, { recursive: true });
  await copyIndex(index, join(state, 'index'));
  return hasEdits({ repoPath: workspace.repoPath, folder, state }).catch((error) => {
    if (hasCode(error, 'git_failed')) return true;
    throw error;
  });
}

async function hasEdits(workspace: Workspace): Promise<boolean> {
  return (await looseFiles(workspace, ['edited', 'untracked'])).length > 0;
}
