import { type FileHandle, mkdir, open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../src/base/errors.ts';
import { replaceFile, syncFolder, uniqueName } from '../src/base/files.ts';
import { ensureHome, type HomePaths } from '../src/base/home.ts';
import { withLock } from '../src/base/lock.ts';

/** Short, because losing the lock costs a writer only a retry. */
const STALE_MS = 3000;

interface Draft {
  target: string;
  path: string;
  file: FileHandle;
}

class Displaced extends Error {}

export function recoveryPath(paths: HomePaths): string {
  return join(paths.home, 'jobs.recovery.json');
}

/**
 * Runs a read-modify-write of jobs.json, so that no acknowledged write is ever lost.
 *
 * A lock alone cannot do that: a holder that is paused past the stale time wakes and renames an old copy over newer
 * ones. So a writer first creates its drafts, then deletes every other writer's, and only then reads. A displaced
 * writer finds its draft gone, its rename fails, and `transaction` runs again.
 *
 * `commit` writes the recovery copy too, and renames that first, so it holds everything that was ever acknowledged.
 */
export async function fenced<T>(
  paths: HomePaths,
  transaction: (commit: (content: Buffer) => Promise<void>) => Promise<T>,
): Promise<T> {
  await ensureHome(paths);
  const folder = join(paths.home, '.drafts');
  const attempt = async () => {
    const drafts: Draft[] = [];
    try {
      await mkdir(folder, { recursive: true });
      for (const target of [recoveryPath(paths), paths.ledger]) {
        const path = join(folder, uniqueName());
        drafts.push({ target, path, file: await open(path, 'wx', 0o600) });
      }
      await displaceOthers(folder, drafts);
      return await transaction((content) => commit(drafts, content, paths.home));
    } finally {
      await Promise.allSettled(drafts.map(({ file, path }) => file.close().finally(() => rm(path, { force: true }))));
    }
  };
  for (;;) {
    try {
      return await withLock(`${paths.ledger}.lock`, attempt, STALE_MS);
    } catch (error) {
      if (!(error instanceof Displaced)) throw error;
    }
  }
}

async function displaceOthers(folder: string, own: Draft[]): Promise<void> {
  const paths = (await readdir(folder)).map((name) => join(folder, name));
  const others = paths.filter((path) => !own.some((draft) => draft.path === path));
  await Promise.all(others.map((path) => rm(path, { force: true })));
}

async function commit(drafts: Draft[], content: Buffer, folder: string): Promise<void> {
  // Everything is written before anything is renamed, so a full disk changes nothing.
  await Promise.all(
    drafts.map(async ({ file }) => {
      await file.writeFile(content);
      await file.sync();
      await file.close();
    }),
  );
  for (const { path, target } of drafts) {
    await replaceFile(path, target).catch((error) => {
      throw hasCode(error, 'ENOENT') ? new Displaced() : error;
    });
  }
  await syncFolder(folder);
}
