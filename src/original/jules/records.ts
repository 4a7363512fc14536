import type { SessionRecord } from '../../../ledger/session.ts';
import { asKind, type Store, updateAs } from '../../../ledger/store.ts';
import { clip } from '../../base/text.ts';
import { withoutMarker } from '../../providers/cloud/send-once.ts';
import { JulesClient } from '../../providers/jules/client.ts';
import { externalFields, refreshRecord, sessionIdOf } from '../../providers/jules/records.ts';
import type { Session } from '../../providers/jules/resources.ts';
import type { Runtime } from '../../system/runtime.ts';
import { titleFrom } from './views.ts';

/** The ledger is rewritten at every change, and Jules keeps the whole prompt. */
const MAX_STORED_PROMPT_CHARS = 4000;

/** The parts of a request that the service does not give back, and that the record therefore keeps. */
interface Inputs {
  requestKey?: string;
  /** Tells a retry from another request under the same key. */
  requestDigest?: string;
  requirePlanApproval?: boolean;
  automationMode?: string;
}

/** The arguments of a tool that acts on one session. */
export type OnSession<More = unknown> = { session: string } & More;

/** A client, and the service's id for the session that a caller names: that id, `sessions/ID`, or its record's id. */
export async function reachSession({ session }: OnSession, { env, store }: Runtime, signal: AbortSignal) {
  const client = new JulesClient(env, signal);
  const name = session.trim();
  const record = await store.get(name);
  return { client, id: record ? sessionIdOf(asKind('session', record)) : name.replace(/^sessions\//, '') };
}

export async function findRecord(store: Store, sessionId: string): Promise<SessionRecord | undefined> {
  const ours = await store.get(recordId(sessionId));
  if (ours?.kind === 'session') return ours;
  // Records written by the Python program have ids of their own.
  const ids = (await store.list({ kinds: ['session'] })).map(({ id }) => id);
  return (await store.getMany(ids))
    .filter((record) => record.kind === 'session')
    .find(({ external }) => external?.id === sessionId || external?.name === `sessions/${sessionId}`);
}

/** The session's record, up to date. A session that was started elsewhere gets one. */
export async function trackSession(store: Store, session: Session): Promise<SessionRecord> {
  const record = await findRecord(store, session.id);
  return record ? refreshRecord(store, record, session) : addRecord(store, session);
}

/** Adds the session's record, or returns the one that it has. */
export async function addRecord(
  store: Store,
  session: Session,
  { requestKey, ...inputs }: Inputs = {},
): Promise<SessionRecord> {
  const { record } = await store.create({
    id: recordId(session.id),
    kind: 'session',
    provider: 'jules',
    title: titleFrom(session.title ?? session.prompt ?? ''),
    status: session.state ?? 'QUEUED',
    prompt: clip(withoutMarker(session.prompt ?? ''), MAX_STORED_PROMPT_CHARS),
    requestKey,
    external: { ...externalFields(session), ...inputs },
  });
  return asKind('session', record);
}

/** Stores the cursor of a reply that went out. A reply resumes the session, so its record is cancelled no more. */
export async function recordReply(store: Store, sessionId: string, cursor: string): Promise<void> {
  const record = await findRecord(store, sessionId);
  if (!record) return;
  await updateAs(store, 'session', record.id, ({ status, external }) => ({
    status: status === 'CANCELLED' ? 'IN_PROGRESS' : status,
    external: { ...external, cursor },
  }));
}

function recordId(sessionId: string): string {
  return `jules-${encodeURIComponent(sessionId)}`;
}
