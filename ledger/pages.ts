import type { HomePaths } from '../src/base/home.ts';
import { LedgerFile } from './ledger-file.ts';
import type { Kind } from './store.ts';
import type { Stored } from './stored.ts';

export const PAGE_RECORDS = 500;

/** Every record of these kinds as it is stored, oldest first, in bounded memory. */
export type Pages = (kinds: readonly Kind[]) => AsyncIterable<Stored[]>;

/** jobs.json and its archive, as they are now. Writes nothing. */
export async function pagesOfFile(paths: HomePaths): Promise<Pages> {
  const file = new LedgerFile(paths);
  const { all, document } = await file.read();
  return async function* (kinds) {
    const ids = all.flatMap(({ id, kind }) => (kinds.includes(kind) ? id : [])).reverse();
    for (let start = 0; start < ids.length; start += PAGE_RECORDS) {
      yield file.find(document, ids.slice(start, start + PAGE_RECORDS));
    }
  };
}
