import { copyFile, cp, mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifExists } from '../base/files.ts';
import { filterNames, workspaceSettings } from './git-settings.ts';
import type { Source } from './source.ts';

const COPIED_FILES = ['shallow', 'info/exclude', 'info/attributes'];

/** Where HEAD is to be. With `branch`, the workspace's own branch of that name is at `commit`. */
export interface Head {
  commit: string;
  branch?: string;
}

/**
 * Makes a git directory that reads the user's objects and has copies of everything else. It is written file by file,
 * since `git clone --shared` takes several processes and refuses to share with a shallow repository.
 */
export async function writeGitFolder(folder: string, source: Source, { commit, branch }: Head): Promise<void> {
  const ownBranch = branch && `refs/heads/${branch}`;
  const refs = source.refs.filter(({ name }) => name !== ownBranch);
  const packed = refs.filter(({ target }) => !target).map(({ id, name }) => `${id} ${name}\n`);
  const files = {
    HEAD: ownBranch ? `ref: ${ownBranch}\n` : `${commit}\n`,
    config: workspaceSettings(source),
    'packed-refs': packed.join('') + (ownBranch ? `${commit} ${ownBranch}\n` : ''),
    'objects/info/alternates': `${join(source.commonFolder, 'objects')}\n`,
    ...Object.fromEntries(refs.flatMap(({ name, target }) => (target ? [[name, `ref: ${target}\n`]] : []))),
  };
  const folders = new Set(['refs/heads', 'objects/pack', 'hooks', 'info', ...Object.keys(files).map(dirname)]);
  for (const name of folders) await mkdir(join(folder, name), { recursive: true });
  await Promise.all([
    ...Object.entries(files).map(([name, text]) => writeFile(join(folder, name), text)),
    ...COPIED_FILES.map((name) => ifExists(copyFile(join(source.commonFolder, name), join(folder, name)))),
    ...filterNames(source).map(async (name) => {
      const keys = join(source.commonFolder, name);
      if ((await ifExists(stat(keys)))?.isDirectory()) await cp(keys, join(folder, name), { recursive: true });
    }),
  ]);
}
