import { readNews } from '../../jobs/digest/news.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import type { Runtime } from '../../system/runtime.ts';
import { distinctNames } from '../page/format.ts';
import type { Context } from './context.ts';
import { choices } from './job-index.ts';
import { byUrgency, rowsOf } from './list.ts';

const MAX_ROWS = 200;

export type DigestView = Awaited<ReturnType<typeof digestView>>;

/** What `dev-triangle digest` shows, as rows. Reading it does not count as a look. */
export async function digestView({ runtime, index }: Context, since?: number) {
  await catchUp(runtime, 'all');
  const { digest, upTo } = await readNews(runtime, { since });
  const entries = await index.entries();
  const names = distinctNames(choices(entries, 'repoPath'));
  const section = async (name: 'landed' | 'needsYou' | 'other') => {
    const told = new Map(digest[name].map((task) => [task.id, task]));
    const shown = entries
      .filter(({ id }) => told.has(id))
      .sort(byUrgency)
      .slice(0, MAX_ROWS);
    const jobs = (await rowsOf(runtime, index, shown, names)).map((row) => {
      return { ...row, usage: told.get(row.id)?.usage, blockedBy: told.get(row.id)?.blockedBy };
    });
    return { count: told.size, jobs };
  };
  const { running, plans, usage } = digest;
  return {
    landed: await section('landed'),
    needsYou: await section('needsYou'),
    other: await section('other'),
    plans,
    running: running.length,
    usage,
    upTo,
  };
}

/** `upTo` is that of the digest which was read, so a task that has ended since then is still news. */
export async function markDigestSeen(runtime: Runtime, upTo: number) {
  await (await readNews(runtime)).markSeen(upTo);
  return {};
}
