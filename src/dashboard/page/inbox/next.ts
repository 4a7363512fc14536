import type { ListView, Row } from '../../api/list.ts';
import { get, withQuery } from '../api.ts';
import { jobHref, listHref, parseRoute } from '../route.ts';
import { keep, recall } from '../stored.ts';

const MAX_WAITING = 100;

/** A pass through the inbox: the ids in the order in which it showed them, and the one that was decided last. */
export function currentPass(): { order: string[]; decided?: string } {
  return recall('pass') ?? { order: [] };
}

export function startPass(order: string[]): void {
  keep('pass', { order });
}

/** What needs you, under the filters that the list was left with. */
export function waitingPath(): string {
  const { search, repoPath, provider, status } = parseRoute(listHref()).query;
  return withQuery('/api/jobs', { search, repoPath, provider, status, group: 'needs_you', limit: MAX_WAITING });
}

/** The other jobs that need you: those that stood below this one, those that have come since, and those passed over. */
export function waitingAfter(id: string, list: ListView): Row[] {
  const { order } = currentPass();
  const here = order.indexOf(id);
  const distance = (job: Row) => {
    const at = order.indexOf(job.id);
    return at > here ? at : at === -1 ? order.length : order.length + 1 + at;
  };
  const waiting = list.groups.find(({ group }) => group === 'needs_you')?.jobs ?? [];
  return waiting.filter((job) => job.id !== id).sort((a, b) => distance(a) - distance(b));
}

/** Whoever reads diffs goes on reading diffs. */
export function openNext(job: Row): void {
  const { order } = currentPass();
  if (!order.includes(job.id)) keep('pass', { ...currentPass(), order: [...order, job.id] });
  const isOnDiff = parseRoute(location.hash).tab === 'diff' && job.task?.diff?.files && job.status !== 'NEEDS_INPUT';
  location.hash = jobHref(job.id, isOnDiff ? 'diff' : undefined);
}

/** Call it after a decision was taken. If the job was opened from the inbox and another needs you, that one opens. */
export async function decided(id: string): Promise<void> {
  if (!currentPass().order.includes(id)) return;
  // Without an answer the page stays, and says that it is not live.
  const list = await get<ListView>(waitingPath()).catch(() => undefined);
  const [next] = list ? waitingAfter(id, list) : [];
  if (!next || parseRoute(location.hash).id !== id) return;
  keep('pass', { ...currentPass(), decided: id });
  addEventListener('click', dropRepeatedClick, true);
  openNext(next);
}

/** The second half of a double click would fall on the next job's button, and decide what nobody has read. */
function dropRepeatedClick(event: MouseEvent): void {
  if (event.detail > 1) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    removeEventListener('click', dropRepeatedClick, true);
  }
}
