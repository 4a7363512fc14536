import { type BigIntStats, lstatSync, readdirSync } from 'node:fs';
import { onDisk, parentsOf, readable } from './entries.ts';

export interface Found {
  /** The path that was asked for, or the file or link that stands where one of its folders would be. */
  path: string;
  isFolder: boolean;
  /** Differs once the file has been written to or replaced. It is the same under another spelling of the name. */
  stamp: string;
}

/** What is at a path of a checkout. A link is never followed, on the way or at the end. */
export function look(folder: string, wanted: string): Found | undefined {
  for (const path of [...parentsOf(wanted), wanted]) {
    const info = lstatSync(onDisk(folder, path), { bigint: true, throwIfNoEntry: false });
    if (!info) break;
    const isFolder = info.isDirectory();
    if (path === wanted || !isFolder) return { path, isFolder, stamp: stampOf(path, info) };
  }
  return undefined;
}

/** Everything in and below a folder of the checkout, each folder after its content. */
export function* walk(folder: string, path: string): Generator<Found> {
  const found = look(folder, path);
  if (found?.isFolder) {
    for (const name of readdirSync(onDisk(folder, path), 'latin1')) yield* walk(folder, `${path}/${name}`);
  }
  if (found) yield found;
}

function stampOf(path: string, { ino, mode, size, mtimeNs }: BigIntStats): string {
  return [readable(path).normalize().toLowerCase(), ino, mode, size, mtimeNs].join(' ');
}
