import { isAbsolute, join, posix } from 'node:path';
import { exists, isInside } from '../base/files.ts';
import { folderWithin } from '../system/folder-within.ts';

/**
 * The files that someone in `folder` has named, from the repository's top, where the worker starts. A name that is
 * found only from the top was meant from there.
 */
export function filesFromTop(repoPath: string, folder: string, names: readonly string[]): Promise<string[]> {
  const isThere = (path: string) => exists(join(repoPath, path)).catch(() => false);
  const fromTop = async (name: string) => {
    // An absolute path would send the worker to the user's checkout in place of its own.
    if (isAbsolute(name))
      return (await isInside(repoPath, name).catch(() => false)) ? folderWithin(repoPath, name) : name;
    if (folder === '.') return name;
    const near = posix.join(folder, name.replaceAll('\\', '/'));
    const isFromTop = name.startsWith(`${folder}/`) || (await isThere(name));
    return isFromTop && !(await isThere(near)) ? name : near;
  };
  return Promise.all(names.map(fromTop));
}
