import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type * as z from 'zod';
import { ifExists, replaceFile, uniqueName } from '../../base/files.ts';
import type { HomePaths } from '../../base/home.ts';
import { readStored } from '../../base/json.ts';
import { sha256 } from '../../base/text.ts';

/** A folder of the cache. Losing an entry costs time, and never changes a result for the worse. */
export interface Shelf {
  name: string;
  maxAgeMs: number;
  maxBytes: number;
}

export async function recall<T>(paths: HomePaths, shelf: Shelf, key: string[], schema: z.ZodType<T>) {
  const path = entryPath(paths, shelf, key);
  const info = await ifExists(stat(path));
  if (!info || Math.abs(Date.now() - info.mtimeMs) > shelf.maxAgeMs) return undefined;
  return readStored(path, schema);
}

/** Stores a value, or forgets the key for `undefined`. The oldest entries make room. */
export async function keep(paths: HomePaths, shelf: Shelf, key: string[], value: unknown): Promise<void> {
  if (value === undefined) return rm(entryPath(paths, shelf, key), { force: true });
  const folder = join(paths.cache, shelf.name);
  await mkdir(folder, { recursive: true });
  // Not flushed to the disk: an entry that a power cut tears does not parse, and so is only lost.
  const draft = join(folder, `${uniqueName()}.tmp`);
  await writeFile(draft, JSON.stringify(value));
  await replaceFile(draft, entryPath(paths, shelf, key));
  const listed = (await readdir(folder)).map(async (name) => {
    const { size = 0, mtimeMs = Date.now() } = (await ifExists(stat(join(folder, name)))) ?? {};
    return { name, size, mtimeMs };
  });
  let room = shelf.maxBytes;
  for (const { name, size, mtimeMs } of (await Promise.all(listed)).sort((a, b) => b.mtimeMs - a.mtimeMs)) {
    room -= size;
    if (room < 0 || Date.now() - mtimeMs > shelf.maxAgeMs) await rm(join(folder, name), { force: true });
  }
}

function entryPath({ cache }: HomePaths, { name }: Shelf, key: string[]): string {
  return join(cache, name, `${sha256(JSON.stringify(key))}.json`);
}
