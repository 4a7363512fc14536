import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { processIdSchema } from '../../../ledger/common.ts';
import { uniqueName } from '../../base/files.ts';
import type { HomePaths } from '../../base/home.ts';
import { readStored } from '../../base/json.ts';
import { withLock } from '../../base/lock.ts';
import { sha256 } from '../../base/text.ts';
import { Bell, watchFolder } from '../../base/watch.ts';
import { identify, isAlive } from '../../system/process-table.ts';

const POLL_MS = 500;

const entrySchema = z.object({
  id: z.string(),
  owner: processIdSchema.optional(),
  alone: z.boolean(),
  isRunning: z.boolean().optional(),
  hadCompany: z.boolean().optional(),
});
type Entry = z.infer<typeof entrySchema>;

interface Turn {
  paths: HomePaths;
  repoPath: string;
  alone: boolean;
  /** How long one run may hold up the others. A process that is paused never leaves the line. */
  patienceMs: number;
  signal?: AbortSignal;
}

/**
 * Runs a suite in its turn among the suites of a repository, across processes. They run side by side, in order of
 * arrival, except for one that asks to be `alone`. `hadCompany` says whether another ran at any moment of it.
 */
export async function inTurn<T>(turn: Turn, run: () => Promise<T>): Promise<{ result: T; hadCompany: boolean }> {
  const { paths, repoPath, alone, patienceMs, signal } = turn;
  const path = join(paths.cache, 'turns', `${sha256(repoPath).slice(0, 16)}.json`);
  const us: Entry = { id: uniqueName(), owner: await identify(process.pid), alone };
  const leave = () =>
    changeLine(path, (line) => [line.filter(({ id }) => id !== us.id), line.find(({ id }) => id === us.id)]);
  try {
    await awaitTurn(path, us, patienceMs, signal);
    const result = await run();
    return { result, hadCompany: (await leave())?.hadCompany ?? false };
  } catch (error) {
    await leave().catch(() => {});
    throw error;
  }
}

async function awaitTurn(path: string, us: Entry, patienceMs: number, signal?: AbortSignal): Promise<void> {
  const bell = new Bell();
  let unwatch: (() => void) | undefined;
  let waiting = { for: '', since: 0 };
  try {
    for (;;) {
      signal?.throwIfAborted();
      const isOverdue = waiting.since > 0 && Date.now() - waiting.since > patienceMs;
      const ahead = await changeLine(path, (line) => advance(line, us, isOverdue));
      if (!ahead) return;
      if (ahead !== waiting.for) waiting = { for: ahead, since: Date.now() };
      unwatch ??= watchFolder(dirname(path), (name) => name.endsWith('.json') && bell.ring());
      await bell.wait(POLL_MS, signal);
    }
  } finally {
    unwatch?.();
  }
}

/** Joins the line, and starts if nobody is in the way. Otherwise it names those who are. */
function advance(before: Entry[], us: Entry, isOverdue: boolean): [Entry[], string] {
  const line = before.some(({ id }) => id === us.id) ? before : [...before, us];
  const place = line.findIndex(({ id }) => id === us.id);
  const inTheWay = line.slice(0, place).filter((other) => other.alone || us.alone);
  if (inTheWay.length > 0 && !isOverdue) return [line, inTheWay.map(({ id }) => id).join()];
  const started = line.map((entry) => (entry.id === us.id ? { ...entry, isRunning: true } : entry));
  const isCrowded = started.filter(({ isRunning }) => isRunning).length > 1;
  return [started.map((entry) => (isCrowded && entry.isRunning ? { ...entry, hadCompany: true } : entry)), ''];
}

/** The line is worth nothing after a crash, so it is written in place, and one that cannot be read is empty. */
function changeLine<T>(path: string, change: (line: Entry[]) => [Entry[], T]): Promise<T> {
  return withLock(`${path}.lock`, async () => {
    const stored = (await readStored(path, z.array(entrySchema))) ?? [];
    const alive = await Promise.all(stored.map(({ owner }) => owner && isAlive(owner)));
    const [line, answer] = change(stored.filter((_, index) => alive[index]));
    if (!isDeepStrictEqual(line, stored)) await writeFile(path, JSON.stringify(line));
    return answer;
  });
}
