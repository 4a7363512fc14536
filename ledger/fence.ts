import { type FileHandle, mkdir, open, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from '../src/base/errors.ts';
import { replaceFile, syncFolder, uniqueName } from '../src/base/files.ts';
import { withLock } from '../src/base/lock.ts';

/** Short, because losing the lock costs a writer only a retry. */
const STALE_MS = 3000;

interface Draft {
  target: string;
  path: string;
  file: FileHandle;
}

class Displaced extends Error {}

/**
 * Runs a read-modify-write of `targets`, which share a folder, so that no acknowledged write is ever lost.
 *
 * A lock alone cannot do that: a holder that is paused past the stale time wakes and renames an old copy over newer
 * ones. So a writer first creates its drafts, then deletes every other writer's, and only then reads. A displaced
 * writer finds its draft gone, its rename fails, and `transaction` runs again.
 *
 * `commit` writes the same content to every target, and renames them in the order given.
 */
export async function fenced<T>(
  targets: readonly [string, ...string[]],
  transaction: (commit: (content: Buffer) => Promise<void>) => Promise<T>,
): Promise<T> {
  const folder = join(dirname(targets[0]), '.drafts');
  const attempt = async () => {
    const drafts: Draft[] = [];
    try {
      await mkdir(folder, { recursive: true });
      for (const target of targets) {
        const path = join(folder, uniqueName());
        drafts.push({ target, path, file: await open(path, 'wx', 0o600) });
      }
      await displaceOthers(folder, drafts);
      return await transaction((content) => commit(drafts, content, dirname(folder)));
    } finally {
      await Promise.allSettled(drafts.map(({ file, path }) => file.close().finally(() => rm(path, { force: true }))));
    }
  };
  for (;;) {
    try {
      return await withLock(`${targets.at(-1)}.lock`, attempt, STALE_MS);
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
