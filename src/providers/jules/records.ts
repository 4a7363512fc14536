import { isDeepStrictEqual } from 'node:util';
import type { SessionRecord } from '../../../ledger/session.ts';
import { asKind, type Store, updateAs } from '../../../ledger/store.ts';
import { TriangleError } from '../../base/errors.ts';
import { type Session, withSizes } from './resources.ts';

export function sessionIdOf({ id, external }: SessionRecord): string {
  const sessionId = external?.name?.replace(/^sessions\//, '') || external?.id;
  if (sessionId) return sessionId;
  throw new TriangleError('not_found', `The job ${id} names no Jules session. Find it with jules_list_sessions.`);
}

/** The cursor of the last reply to a session, for observeSession. */
export function cursorOf(record: SessionRecord | undefined): string | undefined {
  const cursor = record?.external?.cursor;
  return typeof cursor === 'string' ? cursor : undefined;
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

/** What a record's `external` holds of its session. */
export function externalFields({ id, url, sourceContext, outputs }: Session): NonNullable<SessionRecord['external']> {
  const fields = { name: `sessions/${id}`, id, url, source: sourceContext?.source, outputs: outputs?.map(withSizes) };
  // JSON drops the undefined fields, as the ledger does, so that an unchanged session equals its record.
  return JSON.parse(JSON.stringify(fields));
}
