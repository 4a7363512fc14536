import { basename } from 'node:path';
import { ensureHome, type HomePaths } from '../src/base/home.ts';
import { watchFolder } from '../src/base/watch.ts';
import type { LedgerDocument } from './document.ts';
import { FileFeed } from './file-feed.ts';
import { LedgerFile } from './ledger-file.ts';
import { type LedgerRecord, notFound, type Store, type Summary } from './store.ts';
import { firstRevision, matcher, nextRevision, parseStored, type Stored } from './stored.ts';
import { memberOf } from './task.ts';

/** The store that keeps its records in jobs.json and the archive beside it. */
export function openFileStore(paths: HomePaths): Store {
  const file = new LedgerFile(paths);
  const feed = new FileFeed();
  const read = async () => (await file.read()).document;

  const findByKey = (document: LedgerDocument, key: string): Stored | undefined => {
    const recent = [...document.records.values()].find(({ fields }) => fields.requestKey === key);
    const archivedId = recent ? undefined : file.archive.idOfRequestKey(key);
    return archivedId ? file.find(document, [archivedId])[0] : recent;
  };

  const getMany: Store['getMany'] = async (ids) => file.find(await read(), ids).map(parseStored);

  return {
    create: (record) =>
      file.transact<{ record: LedgerRecord; created: boolean }>((document) => {
        const existing =
          (record.requestKey ? findByKey(document, record.requestKey) : undefined) ??
          file.find(document, [record.id])[0];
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
      for (const summary of (await file.read()).all()) {
        if (page.length === query.limit) break;
        if (matches(summary)) page.push(summary);
      }
      return page;
    },

    count: async (query = {}) => (await file.read()).all().filter(matcher(query)).length,

    changes: async (since) => feed.changes(await file.read(), since),

    running: async (kind) => recordsWith('supervision', await read()).filter((record) => !kind || record.kind === kind),

    async untold(by) {
      const tasks = recordsWith('untold', await read()).filter((record) => record.kind === 'task');
      return tasks.filter((task) => !by || memberOf(task) === by);
    },

    update: (id, decide) =>
      file.transact((document) => {
        const [stored] = file.find(document, [id]);
        if (!stored) throw notFound(id);
        const record = parseStored(stored);
        const patch = decide(record, () => recordsWith('supervision', document), {
          getMany: (ids) => file.find(document, ids).map(parseStored),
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

/** Oldest first. None is in the archive. Parsing drops a field that is damaged, hence the second filter. */
function recordsWith(field: 'supervision' | 'untold', { records }: LedgerDocument): LedgerRecord[] {
  return [...records.values()]
    .filter(({ fields }) => fields[field])
    .map(parseStored)
    .filter((record) => record[field])
    .sort((a, b) => a.sequence - b.sequence);
}
