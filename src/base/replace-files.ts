import { mkdir, readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { hasCode } from './errors.ts';
import { ifExists, removePath, replaceFile, syncFolder, uniqueName, writeAtomic } from './files.ts';

export interface Replacement {
  /** A symlink is replaced or deleted itself. Give its target to write through it. */
  path: string;
  /** What the file held when it was read. Undefined if it did not exist. */
  before: Buffer | undefined;
  /** Undefined deletes the file. */
  after: Buffer | undefined;
  /** For a new file. One that exists keeps its own. */
  mode?: number;
}

/**
 * The one way to edit files that a person or another program may be editing too. Each is replaced atomically, in
 * order, provided that all still hold `before`. False means: read them and try again.
 *
 * A writer that is paused for long loses its lock, and would wake to rename an old text over a newer one. So each
 * writer stages its files in a folder of its own, deletes every other writer's, and only then compares. One that was
 * displaced has nothing left to rename. The folders are named `stage` plus a suffix, so all writers of these files must
 * pass the same `stage`, on the files' own file system.
 */
export async function replaceFiles(stage: string, replacements: readonly Replacement[]): Promise<boolean> {
  if (replacements.length === 0) return true;
  const own = `${stage}-${uniqueName()}`;
  const files = replacements.map((each, at) => ({ ...each, staged: join(own, String(at)) }));
  const folders = new Set(files.map(({ path }) => dirname(path)));
  for (const folder of folders) await mkdir(folder, { recursive: true });
  try {
    await mkdir(own);
    for (const { path, after, mode, staged } of files) {
      if (after) await writeAtomic(staged, after, (await ifExists(stat(path)))?.mode ?? mode);
    }
    await displaceOthers(stage, own);
    for (const { path, before } of files) if (!(await holds(path, before))) return false;
    for (const { path, after, staged } of files) if (after) await replaceFile(staged, path);
    for (const { path, after, staged } of files) if (!after) await replaceFile(path, staged);
    for (const folder of folders) await syncFolder(folder);
    return true;
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return false;
    throw error;
  } finally {
    await removePath(own);
  }
}

async function displaceOthers(stage: string, own: string): Promise<void> {
  for (const name of await readdir(dirname(stage))) {
    const isAnothers = name.startsWith(`${basename(stage)}-`) && name !== basename(own);
    if (isAnothers) await removePath(join(dirname(stage), name));
  }
}

async function holds(path: string, bytes: Buffer | undefined): Promise<boolean> {
  const info = await ifExists(stat(path));
  if (!info || !bytes) return !info && !bytes;
  return info.isFile() && info.size === bytes.length && bytes.equals(await readFile(path));
}
