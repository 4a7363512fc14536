import { relative, sep } from 'node:path';
import { realPath } from '../base/files.ts';
import { userPath } from '../base/home.ts';

/** Where a path as a person typed it lies in a repository, as git writes it. The top is `.`. */
export async function folderWithin(repoPath: string, path: string): Promise<string> {
  return relative(repoPath, await realPath(userPath(path))).replaceAll(sep, '/') || '.';
}
