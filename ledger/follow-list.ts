import type { Query, Store, Summary } from './store.ts';
import { matcher } from './stored.ts';

/** `store.list(query)` for a caller that polls: it lists again only after a change that can alter the answer. */
export function followList(store: Store, query: Query): () => Promise<readonly Summary[]> {
  const matches = matcher(query);
  let last: { cursor: string; summaries: Summary[] } | undefined;
  return async () => {
    const known = last;
    // The cursor comes before the list, so a change that falls between the two is seen the next time.
    const { cursor, changed } = await store.changes(known?.cursor);
    const matters = (summary: Summary) => matches(summary) || known?.summaries.some(({ id }) => id === summary.id);
    const summaries = known && changed && !changed.some(matters) ? known.summaries : await store.list(query);
    last = { cursor, summaries };
    return summaries;
  };
}
