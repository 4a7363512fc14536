import type { Entry } from '../common.ts';
import { type LedgerRecord, type LedgerView, notFound, type Store } from '../store.ts';
import { firstRevision, nextRevision, parseStored, type Stored } from '../stored.ts';
import type { Database } from './database.ts';
import { RecordTable, type Seen } from './records.ts';

const PEOPLES_EVENTS = ['reply', 'land', 'cancel'];

export interface StoreOptions {
  /** The entry that a record is to have in the team's queue. One with a new id is enqueued by the same write. */
  entryOf?(database: Database, record: LedgerRecord, previous: LedgerRecord | undefined): Promise<Entry | undefined>;
  /** Watchers hear only of this job, its contenders and its handoffs. */
  concerning?: string;
}

/** The store that keeps its records in PostgreSQL. A write names what it has read, and starts again if that has changed. */
export function openPostgresStore(database: Database, { entryOf, concerning = '' }: StoreOptions = {}): Store {
  const table = new RecordTable(database);
  const recordsWhere = async (...query: Parameters<RecordTable['where']>) =>
    (await table.where(...query)).map(parseStored);
  const running: Store['running'] = (kind) => recordsWhere('is_running AND ($1::text IS NULL OR kind = $1)', [kind]);
  const untold: Store['untold'] = async (by) =>
    (await recordsWhere('is_untold AND ($1::text IS NULL OR member = $1)', [by])).filter(
      (record) => record.kind === 'task',
    );
  const findByRequestKey = async (key: string) => (await recordsWhere('request_key = $1', [key]))[0];

  const getMany: Store['getMany'] = async (ids) => {
    const found = await table.byId(ids);
    return ids.flatMap((id) => found.get(id) ?? []).map(parseStored);
  };

  async function write(next: Stored, previous: LedgerRecord | undefined, seen: Seen) {
    const record = parseStored(next);
    const entry = await entryOf?.(database, record, previous);
    const last = record.timeline.length > (previous?.timeline.length ?? 0) ? record.timeline.at(-1) : undefined;
    const [, runner] = database.writer;
    const isPersons = !runner && last && (!previous || PEOPLES_EVENTS.includes(last.event ?? ''));
    const signed = isPersons && { timeline: record.timeline.with(-1, { ...last, by: await database.role() }) };
    const fields = { ...next.fields, ...signed, entry };
    const written = await table.write({ ...next, fields }, seen, entry?.id === previous?.entry?.id ? undefined : entry);
    return written && parseStored(written);
  }

  return {
    async create(record) {
      for (;;) {
        const created = await write(firstRevision(record, 0), undefined, { revisions: { [record.id]: null } });
        if (created) return { record: created, created: true };
        const existing =
          (record.requestKey && (await findByRequestKey(record.requestKey))) || (await getMany([record.id]))[0];
        if (existing) return { record: existing, created: false };
      }
    },

    get: async (id) => (await getMany([id]))[0],
    getMany,
    findByRequestKey,
    list: (query = {}) => table.list(query),
    count: (query = {}) => table.count(query),
    changes: (since) => table.changes(since),
    running,
    untold,

    async update(id, decide) {
      const wanted = { ids: new Set([id]), lists: false };
      for (;;) {
        const commits = wanted.lists ? await table.commits() : undefined;
        const list = wanted.lists ? await running() : undefined;
        const ids = [...wanted.ids];
        const found = await table.byId(ids);
        const stored = found.get(id);
        if (!stored) throw notFound(id);

        // `decide` cannot wait for the database. When it asks for more than was read, that is read, and it runs again.
        const listed = () => {
          wanted.lists = true;
          if (!list) throw NOT_READ;
          return list;
        };
        const view: LedgerView = {
          getMany(others) {
            for (const other of others) wanted.ids.add(other);
            if (wanted.ids.size > ids.length) throw NOT_READ;
            return others.flatMap((other) => found.get(other) ?? []).map(parseStored);
          },
        };
        const record = parseStored(stored);
        const patch = unlessNotRead(() => decide(record, listed, view));
        if (patch === NOT_READ) continue;
        if (!patch) return record;
        const revisions = Object.fromEntries(ids.map((each) => [each, found.get(each)?.fields.revision ?? null]));
        const written = await write(nextRevision(stored, patch), record, { revisions, commits });
        if (written) return written;
      }
    },

    watch: (listener, about = [concerning]) =>
      database.listen((ids) => about.some((id) => ids.includes(id)) && listener()),
  };
}

const NOT_READ = Symbol('not read');

function unlessNotRead<T>(decide: () => T): T | typeof NOT_READ {
  try {
    return decide();
  } catch (error) {
    if (error === NOT_READ) return NOT_READ;
    throw error;
  }
}
