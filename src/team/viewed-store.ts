import type { Query, Store, Summary } from '../../ledger/store.ts';
import type { View } from './view.ts';

/** The team's store, with every record as this home folder sees it. */
export function throughView(store: Store, { toLocal, toShared, localPath, sharedPath }: View): Store {
  const summaryOf = (summary: Summary) => ({ ...summary, repoPath: summary.repoPath && localPath(summary.repoPath) });
  const sharedQuery = (query: Query = {}) => ({
    ...query,
    repoPath: query.repoPath && [query.repoPath].flat().map(sharedPath),
  });
  return {
    async create(fields) {
      const { record, created } = await store.create(toShared(fields));
      return { record: toLocal(record), created };
    },
    get: (id) => store.get(id).then((record) => record && toLocal(record)),
    getMany: async (ids) => (await store.getMany(ids)).map(toLocal),
    findByRequestKey: (key) => store.findByRequestKey(key).then((record) => record && toLocal(record)),
    running: async (kind) => (await store.running(kind)).map(toLocal),
    untold: async (by) => (await store.untold(by)).map(toLocal),
    list: async (query) => (await store.list(sharedQuery(query))).map(summaryOf),
    count: (query) => store.count(sharedQuery(query)),
    watch: store.watch,

    async changes(since) {
      const { cursor, changed } = await store.changes(since);
      return { cursor, changed: changed?.map(summaryOf) };
    },

    async update(id, decide) {
      const updated = await store.update(id, (shared, running, ledger) => {
        const record = toLocal(shared);
        const patch = decide(record, () => running().map(toLocal), {
          getMany: (ids) => ledger.getMany(ids).map(toLocal),
        });
        return patch && toShared(patch, record);
      });
      return toLocal(updated);
    },
  };
}
