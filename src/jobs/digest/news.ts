import { join } from 'node:path';
import * as z from 'zod';
import { getTasks, type Summary } from '../../../ledger/store.ts';
import { isOver } from '../../../ledger/task.ts';
import { writeAtomic } from '../../base/files.ts';
import { readStored } from '../../base/json.ts';
import type { Runtime } from '../../system/runtime.ts';
import { groupOf, OPEN } from '../groups.ts';
import { readRuns, stopOf } from '../plan-runs.ts';
import { listAny } from '../records.ts';
import { digestOf } from './digest.ts';

/** How far back somebody is taken who has never looked. */
const FIRST_LOOK_MS = 7 * 86_400_000;
const EVERYWHERE = '*';

/** For each repository, and for EVERYWHERE, the time up to which a person has seen the tasks that ended. */
const seenSchema = z.record(z.string(), z.number());
type Seen = z.infer<typeof seenSchema>;

/** `before` keeps what had been seen before each place's last page, so that the page can be made again. */
const looksSchema = z.object({ seen: seenSchema, before: z.record(z.string(), seenSchema) });

export interface NewsOptions {
  /** As records name it. */
  repoPath?: string;
  /** Start where the last page started. */
  again?: boolean;
  /** Start at this time instead. */
  since?: number;
  /** In a team, whose tasks it is of, if not the reader's own. */
  by?: string;
}

/** The digest of every open task, and of those that ended since the last look. It counts as a look once `markSeen` is called. */
export async function readNews(runtime: Runtime, { repoPath, again, since, by }: NewsOptions = {}) {
  const path = join(runtime.paths.home, 'digest.json');
  const place = repoPath ?? EVERYWHERE;
  const looks = (await readStored(path, looksSchema)) ?? { seen: {}, before: {} };
  const seen: Seen = since === undefined ? (again && looks.before[place]) || looks.seen : { [EVERYWHERE]: since };
  const isNew = (task: { repoPath?: string }, at: string | undefined) =>
    Date.parse(at ?? '') > seenUpTo(seen, task.repoPath);

  const own = { kinds: ['task'], repoPath, by: by ?? (await runtime.team?.member()) } as const;
  const changedSince = seen[EVERYWHERE] ?? Math.min(seenUpTo(seen), ...Object.values(seen));
  // In this order, a task that ends between the two is still found.
  const listed = await listAny(runtime.store, { ...own, statuses: OPEN }, { ...own, changedSince });
  const isOpen = (task: Summary) => groupOf(task) !== 'finished';
  const wanted = listed.filter((task) => isOpen(task) || (isOver(task.status) && isNew(task, task.updatedAt)));
  const records = await getTasks(runtime.store, wanted.map(({ id }) => id).reverse());
  // A note on a task that ended long ago changes its record too.
  const tasks = records.filter((task) => !isOver(task.status) || isNew(task, task.timeline.at(-1)?.at));

  // Not the clock's time: a task may have been stamped before we read, and committed after.
  const newest = listed.reduce((time, { updatedAt = '' }) => Math.max(time, Date.parse(updatedAt) || 0), 0);
  const upTo = Math.min(newest, Date.now());
  const markSeen = async (shownUpTo = upTo) => {
    if (!tasks.some(({ status }) => isOver(status))) return;
    const time = Math.max(Math.min(shownUpTo, upTo), looks.seen[place] ?? 0);
    const next = { seen: { ...looks.seen, [place]: time }, before: { ...looks.before, [place]: looks.seen } };
    await writeAtomic(path, JSON.stringify(next));
  };
  const plans = (await readRuns(runtime.paths, repoPath)).flatMap((run) => stopOf(run) ?? []);
  return { digest: { ...(await digestOf(runtime, tasks)), plans }, upTo, markSeen };
}

function seenUpTo(seen: Seen, repoPath = EVERYWHERE): number {
  const times = [seen[EVERYWHERE], seen[repoPath]].filter((time) => time !== undefined);
  return times.length > 0 ? Math.max(...times) : Date.now() - FIRST_LOOK_MS;
}
