import { countFitting } from '../../base/answer.ts';
import { createdAfter, JulesClient, type Page, type PageRequest } from '../../providers/jules/client.ts';
import type { Runtime } from '../../system/runtime.ts';
import { type OnSession, reachSession } from './records.ts';
import { activityView, sessionView, sourceView } from './views.ts';

type ActivityQuery = OnSession<PageRequest & { createTime?: string }>;

export async function listSources(query: PageRequest, { env }: Runtime, signal: AbortSignal) {
  const client = new JulesClient(env, signal);
  const { items, nextPageToken } = await fittingPage(query, (each) => client.listSources(each), sourceView);
  return { sources: items, nextPageToken };
}

export async function listSessions(query: PageRequest, { env }: Runtime, signal: AbortSignal) {
  const client = new JulesClient(env, signal);
  const { items, nextPageToken } = await fittingPage(query, (each) => client.listSessions(each), sessionView);
  return { sessions: items, nextPageToken };
}

export async function listActivities(args: ActivityQuery, runtime: Runtime, signal: AbortSignal) {
  const { client, id } = await reachSession(args, runtime, signal);
  const { pageSize, pageToken, createTime } = args;
  const query = { pageSize, pageToken, filter: createTime && createdAfter(createTime) };
  const { items, nextPageToken } = await fittingPage(query, (each) => client.listActivities(id, each), activityView);
  return { activities: items, nextPageToken };
}

/** A page too long for an answer is asked for again, shorter, so that the service's own token skips nothing. */
async function fittingPage<T>(
  query: PageRequest,
  list: (query: PageRequest) => Promise<Page<T>>,
  view: (item: T) => object,
): Promise<{ items: object[]; nextPageToken: string | null }> {
  for (let { pageSize } = query; ; ) {
    const page = await list({ ...query, pageSize });
    const items = page.items.map(view);
    const fitting = countFitting(items);
    if (fitting === items.length || fitting >= pageSize) return { items, nextPageToken: page.nextPageToken ?? null };
    pageSize = fitting;
  }
}
