import { chmod, lstat, mkdir, readdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { ifExists, realPath } from '../../../base/files.ts';
import { filesOfTree } from '../../../system/git.ts';
import { removeFolder } from '../../../workspaces/remove.ts';
import { globsOf, type Hooks, listFiles, pathInTree } from './find.ts';

/** Gives a workspace the parts of the hooks that no commit holds, such as `.git/hooks` and husky's stubs. */
export async function installHooks(hooks: Hooks, folder: string): Promise<void> {
  const { repoPath, checkout, tip, own } = hooks;
  const tracked = new Set(await filesOfTree(repoPath, tip));
  const local = (await listFiles(checkout, ['--others'], globsOf(hooks))).filter((path) => !tracked.has(path));
  const inOwn = ((await ifExists(readdir(own, { recursive: true }))) ?? []).filter((name) => !name.endsWith('.sample'));
  const copies = [
    ...local.map((path) => ({ from: join(checkout, path), to: path })),
    ...inOwn.map((name) => ({ from: join(own, name), to: `.git/hooks/${name.replaceAll(sep, '/')}` })),
  ];
  for (const { from, to } of copies) {
    const info = await ifExists(stat(from));
    if (!info?.isFile()) continue;
    const target = await cleared(folder, to);
    const linked = pathInTree(checkout, await realPath(from));
    if (linked && tracked.has(linked)) await symlink(join(folder, linked), target);
    else {
      await writeFile(target, redirected(await readFile(from), checkout, folder));
      await chmod(target, info.mode);
    }
  }
}

/** A free place for a file, with real folders above it. The change's setup has run here, and may have left links. */
async function cleared(folder: string, path: string): Promise<string> {
  let reached = folder;
  for (const name of dirname(path).split('/')) {
    reached = join(reached, name);
    if ((await ifExists(lstat(reached)))?.isDirectory()) continue;
    await removeFolder(reached);
    await mkdir(reached);
  }
  await removeFolder(join(folder, path));
  return join(folder, path);
}

/** lefthook and pre-commit write the checkout's own path into the scripts that they install. */
function redirected(content: Buffer, repoPath: string, folder: string): Buffer {
  if (content.includes(0)) return content;
  const asBytes = (path: string) => Buffer.from(`${path.replaceAll(sep, '/')}/`).toString('latin1');
  return Buffer.from(content.toString('latin1').split(asBytes(repoPath)).join(asBytes(folder)), 'latin1');
}
