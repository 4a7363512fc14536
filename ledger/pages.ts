import { batchesOf } from '../src/base/collections.ts';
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
  const snapshot = await file.read();
  const all = snapshot.all();
  return async function* (kinds) {
    const ids = all.flatMap(({ id, kind }) => (kinds.includes(kind) ? id : [])).reverse();
    for (const page of batchesOf(ids, PAGE_RECORDS)) yield file.find(snapshot.document, page);
  };
}
