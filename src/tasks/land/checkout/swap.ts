import {
  constants,
  copyFileSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  unlinkSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import { hasCode, TriangleError } from '../../../base/errors.ts';
import { look, walk } from './disk.ts';
import { isSubmodule, onDisk, parentsOf, readable } from './entries.ts';
import type { Plan } from './plan.ts';
import type { Scratch } from './scratch.ts';

/** Differs once git has written the index, which it always does by replacing the file. */
export function indexStamp({ gitFolder }: Scratch): string {
  const info = statSync(join(gitFolder, 'index'), { bigint: true, throwIfNoEntry: false });
  return [info?.ino, info?.size, info?.mtimeNs].join(' ');
}

/**
 * The only code that changes a user's checkout: under git's own lock, it renames the files in `written` into place,
 * and then the index. It never waits, so the lock is held for moments. False, with nothing changed, when the index is
 * locked or is no longer the one that was planned for.
 */
export function swapIn(scratch: Scratch, plan: Plan, written: string, plannedFor: string): boolean {
  const index = join(scratch.gitFolder, 'index');
  const lock = `${index}.lock`;
  try {
    copyFileSync(scratch.nextIndex, lock, constants.COPYFILE_EXCL);
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
  let isDone = false;
  try {
    if (indexStamp(scratch) !== plannedFor) return false;
    const { atime, mtime } = statSync(scratch.nextIndex);
    utimesSync(lock, atime, mtime);
    swapFiles(scratch.checkout, plan, written);
    renameSync(lock, index);
    isDone = true;
    return true;
  } finally {
    if (!isDone) rmSync(lock, { force: true });
  }
}

function swapFiles(checkout: string, { disposable, remove, write }: Plan, written: string): void {
  /** Whether a file is there. Throws if it is one that git could not write again. */
  const holdsFile = (path: string) => {
    const found = look(checkout, path);
    if (!found || found.isFolder) return false;
    if (found.path === path && disposable.has(found.stamp)) return true;
    throw new TriangleError('checkout_changed', `${readable(found.path)} was changed meanwhile. Land again.`);
  };

  const needed = new Set(write.flatMap(({ path }) => parentsOf(path)));
  for (const path of remove) {
    if (holdsFile(path)) unlinkSync(onDisk(checkout, path));
    const emptied = [...parentsOf(path), path].filter((each) => !needed.has(each));
    for (const folder of emptied.reverse()) removeIfEmpty(onDisk(checkout, folder));
  }
  for (const { path, to } of write) {
    const target = onDisk(checkout, path);
    if (holdsFile(path)) {
      // A file can be renamed over another, but a submodule's folder cannot.
      if (isSubmodule(to)) unlinkSync(target);
    } else {
      for (const inner of walk(checkout, path)) rmdirSync(onDisk(checkout, inner.path));
      mkdirSync(onDisk(checkout, parentsOf(path).at(-1) ?? ''), { recursive: true });
    }
    renameSync(onDisk(written, path), target);
  }
}

function removeIfEmpty(folder: Buffer): void {
  try {
    rmdirSync(folder);
  } catch {
    // It has content, or is in use, and does no harm.
  }
}
