import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { uniqueName, writeAtomic } from '../../base/files.ts';
import { ensureHome, type HomePaths } from '../../base/home.ts';
import type { Draft } from './draft.ts';

const KEPT_FOR_MS = 30 * 86_400_000;

/** Copies the files that the draft will change into a new folder, and returns that. Old folders go meanwhile. */
export async function backUp(paths: HomePaths, draft: Draft): Promise<string | undefined> {
  const originals = draft.originals();
  if (originals.length === 0) return undefined;
  await ensureHome(paths);
  const backups = join(paths.home, 'plan-backups');
  const folder = join(backups, `${Date.now()}-${uniqueName()}`);
  for (const { file, bytes } of originals) await writeAtomic(join(folder, file), bytes);
  for (const name of await readdir(backups)) {
    const isOld = Number(/^(\d{13})-/.exec(name)?.[1]) < Date.now() - KEPT_FOR_MS;
    // One that cannot be removed is no reason to refuse an edit.
    if (isOld) await rm(join(backups, name), { recursive: true, force: true }).catch(() => {});
  }
  return folder;
}
