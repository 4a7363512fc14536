import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ifExists } from '../base/files.ts';
import { git, gitFolderOf } from '../system/git.ts';
import { listSettings, type Setting } from '../system/git-config.ts';

/** What a workspace takes over from the user's repository. */
export interface Source {
  repoPath: string;
  /** The git directory that all of the repository's working trees share. */
  commonFolder: string;
  /** From every scope, in the order that git reads them. */
  settings: Setting[];
  refs: { name: string; id: string; target: string }[];
}

export async function readSource(repoPath: string): Promise<Source> {
  const format = '--format=%(refname) %(objectname) %(symref)';
  const commonFolder = await commonFolderOf(repoPath);
  const [settings, refs] = await Promise.all([
    listSettings(repoPath),
    git(repoPath, ['for-each-ref', format, 'refs/heads', 'refs/tags', 'refs/remotes']),
  ]);
  return {
    repoPath,
    commonFolder,
    settings,
    refs: refs.split('\n').flatMap((line) => {
      const [name, id = '', target = ''] = line.split(' ');
      return name ? { name, id, target } : [];
    }),
  };
}

export async function commonFolderOf(repoPath: string): Promise<string> {
  const own = await gitFolderOf(repoPath);
  return resolve(own, (await ifExists(readFile(join(own, 'commondir'), 'utf8')))?.trim() ?? '.');
}

/** The folders that hold the repository's objects: its own, those that it borrows in turn, and Git LFS's. */
export async function objectFoldersOf({ commonFolder }: Source): Promise<string[]> {
  const objects = join(commonFolder, 'objects');
  const alternates = (await ifExists(readFile(join(objects, 'info', 'alternates'), 'utf8'))) ?? '';
  const borrowed = alternates.split(/\r?\n/).flatMap((line) => (/^[^#]/.test(line) ? resolve(objects, line) : []));
  return [objects, ...borrowed, join(commonFolder, 'lfs', 'objects')];
}
