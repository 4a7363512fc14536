import { setLatest } from '../../base/collections.ts';
import { oneLine, sha256 } from '../../base/text.ts';
import { allPages, createdAfter, type JulesClient } from './client.ts';
import { type Activity, type Patch, patchIn } from './resources.ts';

const CACHED_SESSIONS = 32;
/** Activities can share a time or show up late, so each read starts this long before the newest one that we have. */
const OVERLAP_MS = 60_000;

/** What we keep of an activity. */
export interface Event {
  id: string;
  kind: 'plan' | 'approval' | 'user' | 'agent' | 'work' | 'completed' | 'failed' | 'other';
  text?: string;
  hasPatch: boolean;
}

export interface History {
  /** Oldest first. */
  events: readonly Event[];
  /** The newest that is not empty. Each patch holds all of the work before it. */
  patch?: Patch;
  newestMs?: number;
}

/** Activities never change, and most repeat the whole patch, so a process that polls fetches only the new ones. */
const cache = new Map<string, History>();

export async function readHistory(client: JulesClient, sessionId: string): Promise<History> {
  const key = `${client.connection.baseUrl} ${sessionId}`;
  const known = cache.get(key) ?? { events: [] };
  const events = new Map(known.events.map((event) => [event.id, event]));
  let { patch, newestMs } = known;
  const filter = newestMs ? createdAfter(new Date(newestMs - OVERLAP_MS).toISOString()) : undefined;
  for await (const page of allPages((query) => client.listActivities(sessionId, { ...query, filter }))) {
    for (const activity of page) {
      const id = activity.id ?? activity.name ?? sha256(JSON.stringify(activity));
      const carried = patchIn(activity.artifacts);
      if (carried) patch = { activity: activity.name ?? id, createTime: activity.createTime, ...carried };
      events.set(id, { id, ...classify(activity), hasPatch: carried !== undefined });
      newestMs = Date.parse(activity.createTime ?? '') || newestMs;
    }
  }
  const history = { events: [...events.values()], patch, newestMs };
  setLatest(cache, CACHED_SESSIONS, key, history);
  return history;
}

function classify(activity: Activity): Pick<Event, 'kind' | 'text'> {
  const { planGenerated, userMessaged, agentMessaged, sessionFailed, progressUpdated } = activity;
  if (planGenerated) {
    const steps = (planGenerated.plan?.steps ?? []).map(({ title, description }, index) =>
      oneLine(`${index + 1}. ${[title, description].filter(Boolean).join(': ')}`),
    );
    return { kind: 'plan', text: steps.join('\n') };
  }
  if (activity.planApproved) return { kind: 'approval' };
  // Our own message is kept only for the marker at its end, by which send-once.ts finds it.
  if (userMessaged) return { kind: 'user', text: userMessaged.userMessage?.slice(-200) };
  if (agentMessaged) return { kind: 'agent', text: agentMessaged.agentMessage };
  if (sessionFailed) return { kind: 'failed', text: sessionFailed.reason };
  if (activity.sessionCompleted) return { kind: 'completed' };
  const text = [progressUpdated?.title, progressUpdated?.description].filter(Boolean).join(': ');
  return { kind: progressUpdated || patchIn(activity.artifacts) ? 'work' : 'other', text };
}
