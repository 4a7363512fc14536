import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from '../../base/errors.ts';
import { ifExists, replaceFile, syncFolder, uniqueName, writeAtomic } from '../../base/files.ts';

const STAGE_PREFIX = '.phases.stage-';
const WITH_CONTENTS = { recursive: true, force: true, maxRetries: 3 };

export interface Replacement {
  path: string;
  /** Undefined deletes the file. */
  content: Buffer | undefined;
}

/**
 * Replaces files below `root`, in order, if they are still as they were read. False means: read them and try again.
 *
 * A writer that is paused for long loses its lock, and would wake to rename an old text over a newer one. So each
 * stages its files in a folder of its own, deletes every other writer's, and only then compares. One that was
 * displaced has nothing left to rename. It is the rule of ledger/fence.ts, for files that differ in text, folder and
 * permissions, and that are not known until they have been read.
 */
export async function replaceFiles(
  root: string,
  replacements: readonly Replacement[],
  areUnchanged: () => Promise<boolean>,
): Promise<boolean> {
  if (replacements.length === 0) return true;
  const own = STAGE_PREFIX + uniqueName();
  const files = replacements.map((each, at) => ({ ...each, staged: join(root, own, String(at)) }));
  const folders = new Set(files.map(({ path }) => dirname(path)));
  for (const folder of folders) await mkdir(folder, { recursive: true });
  try {
    await mkdir(join(root, own));
    for (const { path, content, staged } of files) {
      if (content) await writeAtomic(staged, content, (await ifExists(stat(path)))?.mode);
    }
    for (const name of await readdir(root)) {
      if (name.startsWith(STAGE_PREFIX) && name !== own) await rm(join(root, name), WITH_CONTENTS);
    }
    if (!(await areUnchanged())) return false;
    for (const { path, content, staged } of files) if (content) await replaceFile(staged, path);
    for (const { path, content, staged } of files) if (!content) await replaceFile(path, staged);
    for (const folder of folders) await syncFolder(folder);
    return true;
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return false;
    throw error;
  } finally {
    await rm(join(root, own), WITH_CONTENTS);
  }
}
