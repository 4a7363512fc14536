import { PAGE_RECORDS, type Pages } from '../../../ledger/pages.ts';
import { RecordTable } from '../../../ledger/postgres/records.ts';
import type { TeamRuntime } from '../join.ts';
import { viewFrom } from '../view.ts';

const NEXT_PAGE = `sequence IN (
  SELECT sequence FROM dev_triangle.records WHERE kind = ANY($1) AND sequence > $2 ORDER BY sequence LIMIT ${PAGE_RECORDS}
)`;

/** The team's records, with the paths of this home folder. A copy may be opened as a ledger, so none names a program. */
export function pagesOfTeam({ database, paths, home }: TeamRuntime): Pages {
  const table = new RecordTable(database);
  const { toCopy } = viewFrom(paths, home.key);
  return async function* (kinds) {
    for (let last: number | undefined = 0; last !== undefined; ) {
      const page = await table.where(NEXT_PAGE, [kinds, last]);
      yield page.map(({ kind, fields }) => ({ kind, fields: toCopy(fields) }));
      last = page.at(-1)?.fields.sequence;
    }
  };
}
