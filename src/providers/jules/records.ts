import { isDeepStrictEqual } from 'node:util';
import type { SessionRecord } from '../../../ledger/session.ts';
import { asKind, type Store, updateAs } from '../../../ledger/store.ts';
import { TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { Session } from './resources.ts';
import { withoutMarker } from './send-once.ts';
import { sessionView, titleFrom } from './views.ts';

/** The ledger is rewritten at every change, and Jules keeps the whole prompt. */
const MAX_STORED_PROMPT_CHARS = 4000;

/** What the service does not give back. */
interface Inputs {
  requestKey?: string;
  /** Tells a retry from another request under the same key. */
  requestDigest?: string;
  requirePlanApproval?: boolean;
  automationMode?: string;
}

export function sessionIdOf({ id, external }: SessionRecord): string {
  const sessionId = external?.name?.replace(/^sessions\//, '') || external?.id;
  if (sessionId) return sessionId;
  throw new TriangleError('not_found', `The job ${id} names no Jules session. Find it with jules_list_sessions.`);
}

/** The service's id for what a caller names: that id, `sessions/ID`, or the id of the session's record. */
export async function resolveSessionId(store: Store, given: string): Promise<string> {
  const name = given.trim();
  const record = await store.get(name);
  return record ? sessionIdOf(asKind('session', record)) : name.replace(/^sessions\//, '');
}

/** The cursor of the last reply to a session, for observeSession. */
export function cursorOf(record: SessionRecord | undefined): string | undefined {
  const cursor = record?.external?.cursor;
  return typeof cursor === 'string' ? cursor : undefined;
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

/** Brings a record up to date, unless it was cancelled. It writes only what has changed, since polls call it. */
export async function refreshRecord(store: Store, record: SessionRecord, session: Session): Promise<SessionRecord> {
  const changes = (current: SessionRecord) => {
    const status = session.state ?? current.status;
    const external = { ...current.external, ...externalFields(session) };
    const isSame = status === current.status && isDeepStrictEqual(external, current.external);
    return isSame || current.status === 'CANCELLED' ? undefined : { status, external };
  };
  const current = asKind('session', (await store.get(record.id)) ?? record);
  return changes(current) ? updateAs(store, 'session', record.id, changes) : current;
}

/** Notes that a reply went out. It resumes the session, so a cancelled record follows it again. */
export function recordReply(store: Store, id: string, cursor: string): Promise<SessionRecord> {
  return updateAs(store, 'session', id, ({ status, external }) => ({
    status: status === 'CANCELLED' ? 'IN_PROGRESS' : status,
    external: { ...external, cursor },
  }));
}

function recordId(sessionId: string): string {
  return `jules-${encodeURIComponent(sessionId)}`;
}

function externalFields(session: Session): NonNullable<SessionRecord['external']> {
  const { id, url, sourceContext, outputs } = sessionView(session);
  // Through JSON, so that absent fields are left out as they are in the ledger.
  return JSON.parse(JSON.stringify({ name: `sessions/${id}`, id, url, source: sourceContext?.source, outputs }));
}
