import { lstat, readFile, readlink, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists } from '../../base/files.ts';
import { git, splitFields, tryGit } from '../../system/git.ts';
import { changedPaths } from '../change.ts';

/**
 * git writes the files first and the index last. When a full disk or a kill stops it between the two, it takes its own
 * files for the user's edits and will not go on. A file that holds the start of its new content, or all of it, holds
 * nothing of the user's, so it is deleted for git to write again. True when there was such a file.
 */
export async function removeHalfWritten(checkout: string, from: string, to: string): Promise<boolean> {
  const listed = async (...args: string[]) => new Set(splitFields(await git(checkout, args)));
  const staged = await listed('diff-index', '--cached', '--name-only', '-z', from);
  const edited = await listed('diff-files', '--name-only', '-z');
  const { changed, added } = await changedPaths(checkout, from, to);
  const isNew = new Set(added);
  const ours: string[] = [];
  for (const path of changed) {
    if (staged.has(path)) continue;
    const present = edited.has(path) || isNew.has(path) ? await contentAt(join(checkout, path)) : undefined;
    if (!present) continue;
    const { exitCode, bytes } = await tryGit(checkout, ['cat-file', '--filters', `${to}:${path}`]);
    if (exitCode === 0 && bytes.subarray(0, present.length).equals(present)) ours.push(path);
  }
  for (const path of ours) await rm(join(checkout, path));
  return ours.length > 0;
}

/** Puts back what an update that cannot be finished has changed. Returns the files that stay missing. */
export async function undoHalfWritten(checkout: string, from: string, to: string): Promise<string[]> {
  await removeHalfWritten(checkout, from, to);
  const changed = new Set((await changedPaths(checkout, from, to)).changed);
  const missing = splitFields(await git(checkout, ['diff-files', '--name-only', '-z', '--diff-filter=D']));
  const lost: string[] = [];
  // One at a time, because git stops at the first file whose filter fails.
  for (const path of missing.filter((each) => changed.has(each))) {
    if ((await tryGit(checkout, ['checkout-index', '--index', '--', path])).exitCode !== 0) lost.push(path);
  }
  return lost;
}

async function contentAt(path: string): Promise<Buffer | undefined> {
  const info = await ifExists(lstat(path));
  if (info?.isSymbolicLink()) return readlink(path, 'buffer');
  return info?.isFile() ? readFile(path) : undefined;
}
