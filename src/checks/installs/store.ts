import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ifExists, writeAtomic } from '../../base/files.ts';
import type { HomePaths } from '../../base/home.ts';
import { readStored } from '../../base/json.ts';
import { removeFolder } from '../../workspaces/remove.ts';
import { contentsSchema, copyIn, copyOut } from './kept-copy.ts';

const DAY_MS = 86_400_000;
const LIMITS = { count: 20, bytes: 5 * 2 ** 30, unusedMs: 14 * DAY_MS };
/** Written last, so an entry without it is unfinished. Its `mtime` is the entry's last use. */
const RECORD = 'install.json';
const CONTENTS = 'contents.json';
const ENTRY = /^install-\w+$/;

const recordSchema = z.object({
  jobId: z.string(),
  madeAt: z.number(),
  bytes: z.number(),
  /** What was run to make it, and what is left to run wherever it is used. */
  fetch: z.array(z.string()),
  finish: z.array(z.string()),
});
export type KeptInstall = z.infer<typeof recordSchema>;

/** Each is directly in the cache, where `gc` removes by age. */
export function entryOf(paths: HomePaths, key: string): string {
  return join(paths.cache, `install-${key.slice(0, 32)}`);
}

/** Puts a kept install in a workspace. Undefined when there is none, and throws when it is damaged. */
export async function restore(entry: string, workspace: string, floats: boolean): Promise<KeptInstall | undefined> {
  const record = await readRecord(entry);
  if (!record || (floats && Date.now() - record.madeAt > DAY_MS)) return undefined;
  await utimes(join(entry, RECORD), new Date(), new Date());
  const contents = await readStored(join(entry, CONTENTS), contentsSchema);
  if (!contents) throw new Error(`${join(entry, CONTENTS)} is missing or damaged.`);
  await copyIn(join(entry, 'files'), contents, workspace);
  return record;
}

/** Keeps what an install has made, if it can serve elsewhere. The caller holds the entry's lock. */
export async function keep(entry: string, workspace: string, outputs: string[], made: Omit<KeptInstall, 'bytes'>) {
  await remove(entry);
  try {
    const contents = await copyOut(workspace, outputs, join(entry, 'files'));
    if (!contents) return await remove(entry);
    const bytes = contents.files.reduce((sum, { size }) => sum + size, 0);
    await writeAtomic(join(entry, CONTENTS), JSON.stringify(contents));
    await writeAtomic(join(entry, RECORD), JSON.stringify({ ...made, bytes }));
  } catch (error) {
    await remove(entry);
    throw error;
  }
}

/** Removes the installs that were used longest ago. The latest stays, whatever its size. */
export async function prune({ cache }: HomePaths, limits = LIMITS): Promise<void> {
  const names = ((await ifExists(readdir(cache))) ?? []).filter((name) => ENTRY.test(name));
  const entries = await Promise.all(
    names.map(async (name) => {
      const path = join(cache, name);
      const record = await readRecord(path);
      const info = await ifExists(stat(record ? join(path, RECORD) : path));
      return { path, record, unusedMs: Date.now() - (info?.mtimeMs ?? 0) };
    }),
  );
  let [count, bytes] = [0, 0];
  for (const { path, record, unusedMs } of entries.sort((a, b) => a.unusedMs - b.unusedMs)) {
    if (record) [count, bytes] = [count + 1, bytes + record.bytes];
    const isOver = count > limits.count || (count > 1 && bytes > limits.bytes) || unusedMs > limits.unusedMs;
    // An unfinished one is being written, unless its writer died.
    if (record ? isOver : unusedMs > DAY_MS / 24) await remove(path);
  }
}

function readRecord(entry: string): Promise<KeptInstall | undefined> {
  return readStored(join(entry, RECORD), recordSchema);
}

async function remove(entry: string): Promise<void> {
  await rm(join(entry, RECORD), { force: true });
  await removeFolder(entry);
}
