import { win32 } from 'node:path';
import { oneLine, sha256 } from '../../base/text.ts';
import type { Runtime } from '../../system/runtime.ts';
import { type Digest, type Entry, entryOf, sectionOf } from '../digest/digest.ts';
import { readNews } from '../digest/news.ts';
import type { StoppedPlan } from '../plan-runs.ts';
import type { News } from './claim.ts';

const DAY_MS = 86_400_000;

/** What the `notify` command reads. `id` is the same for no two events, and `message` is one line for a person. */
export type NotifyEvent = { id: string; at?: string; message: string } & (
  | { event: 'needs_you'; task: Entry }
  | { event: 'needs_you'; plan: StoppedPlan }
  | { event: 'all_done'; task: Entry; digest: Digest }
);

/** A task that lands while others are at work makes none. The last one may make both. */
export async function eventsOf(runtime: Runtime, { task, isLast }: News, isChannel = false): Promise<NotifyEvent[]> {
  const entry = entryOf(task);
  const about = (event: string) => ({
    id: `${task.id}/${task.timeline.length}/${event}`,
    at: task.timeline.at(-1)?.at,
    task: entry,
  });
  const whose = isChannel && entry.by ? `For ${entry.by}: ` : '';
  const events: NotifyEvent[] = [];
  if (sectionOf(task) === 'needsYou')
    events.push({ event: 'needs_you', ...about('needs_you'), message: whose + needed(entry) });
  if (isLast) {
    // What a member has seen is known only on their own machine.
    const { digest } = await readNews(runtime, isChannel ? { by: entry.by, since: Date.now() - DAY_MS } : {});
    const message = whose + summary(digest, isChannel ? 'in the last day' : 'since your last digest');
    events.push({ event: 'all_done', ...about('all_done'), message, digest });
  }
  return events;
}

export function planEvent(plan: StoppedPlan): NotifyEvent {
  const at = new Date().toISOString();
  const message = oneLine(`The plan in ${win32.basename(plan.repoPath)} has stopped. ${plan.needs}`);
  return { event: 'needs_you', id: `plan-${sha256(plan.path).slice(0, 10)}/${at}/needs_you`, at, message, plan };
}

function needed({ id, title, status, reason, repoPath }: Entry): string {
  return oneLine(`${id} in ${win32.basename(repoPath)} is ${status}${reason ? ` (${reason})` : ''}: ${title}`);
}

function summary({ landed, needsYou, plans = [] }: Digest, when: string): string {
  return `The last task has ended: ${landed.length} landed ${when}, ${needsYou.length + plans.length} for you. Run dev-triangle digest.`;
}
