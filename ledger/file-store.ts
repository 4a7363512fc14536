import { basename } from 'node:path';
import { ensureHome, type HomePaths } from '../src/base/home.ts';
import { watchFolder } from '../src/base/watch.ts';
import type { LedgerDocument } from './document.ts';
import { FileFeed } from './file-feed.ts';
import { LedgerFile } from './ledger-file.ts';
import { type LedgerRecord, notFound, type Store, type Summary } from './store.ts';
import { firstRevision, matcher, nextRevision, parseStored, type Stored } from './stored.ts';
import { memberOf, type TaskRecord } from './task.ts';

/** The store that keeps its records in jobs.json and the archive beside it. */
export function openFileStore(paths: HomePaths): Store {
  const file = new LedgerFile(paths);
  const feed = new FileFeed();
  const read = async () => (await file.read()).document;

  const find = ({ records }: LedgerDocument, ids: readonly string[]): Stored[] => {
    const archived = file.archive.read(ids.filter((id) => !records.has(id)));
    return ids.flatMap((id) => records.get(id) ?? archived.get(id) ?? []);
  };

  const findByKey = (document: LedgerDocument, key: string): Stored | undefined => {
    const recent = [...document.records.values()].find(({ fields }) => fields.requestKey === key);
    const archivedId = recent ? undefined : file.archive.idOfRequestKey(key);
    return archivedId ? find(document, [archivedId])[0] : recent;
  };

  const getMany: Store['getMany'] = async (ids) => find(await read(), ids).map(parseStored);

  return {
    create: (record) =>
      file.transact<{ record: LedgerRecord; created: boolean }>((document) => {
        const existing =
          (record.requestKey ? findByKey(document, record.requestKey) : undefined) ?? find(document, [record.id])[0];
        if (existing) return { result: { record: parseStored(existing), created: false } };
        const changed = firstRevision(record, document.nextSequence);
        return { result: { record: parseStored(changed), created: true }, changed };
      }),

    get: async (id) => (await getMany([id]))[0],

    getMany,

    async findByRequestKey(requestKey) {
      const stored = findByKey(await read(), requestKey);
      return stored && parseStored(stored);
    },

    async list(query = {}) {
      const matches = matcher(query);
      const page: Summary[] = [];
      for (const summary of (await file.read()).all) {
        if (page.length === query.limit) break;
        if (matches(summary)) page.push(summary);
      }
      return page;
    },

    count: async (query = {}) => (await file.read()).all.filter(matcher(query)).length,

    changes: async (since) => feed.changes(await file.read(), since),

    running: async (kind) => runningIn(await read()).filter((record) => !kind || record.kind === kind),

    untold: async (by) => untoldIn(await read()).filter((task) => !by || memberOf(task) === by),

    update: (id, decide) =>
      file.transact((document) => {
        const [stored] = find(document, [id]);
        if (!stored) throw notFound(id);
        const record = parseStored(stored);
        const patch = decide(record, () => runningIn(document), {
          getMany: (ids) => find(document, ids).map(parseStored),
        });
        if (!patch) return { result: record };
        const changed = nextRevision(stored, patch);
        return { result: parseStored(changed), changed };
      }),

    async watch(listener) {
      await ensureHome(paths);
      return watchFolder(paths.home, (name) => name === basename(paths.ledger) && listener());
    },
  };
}

function runningIn({ records }: LedgerDocument): LedgerRecord[] {
  return [...records.values()]
    .filter(({ fields }) => fields.supervision)
    .map(parseStored)
    .filter((record) => record.supervision)
    .sort((a, b) => a.sequence - b.sequence);
}

function untoldIn({ records }: LedgerDocument): TaskRecord[] {
  return [...records.values()]
    .filter(({ fields }) => fields.untold)
    .map(parseStored)
    .filter((record) => record.kind === 'task')
    .sort((a, b) => a.sequence - b.sequence);
}
