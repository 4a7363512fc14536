import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { type Entry, entrySchema } from '../common.ts';
import type { Changes, Query, Summary } from '../store.ts';
import { type Stored, summarize, summarySchema } from '../stored.ts';
import type { Database } from './database.ts';

/** A feed that is further behind than this lists again. */
const MAX_CHANGES = 1000;

const count = z.coerce.number();
const storedRow = z
  .object({
    kind: summarySchema.shape.kind,
    sequence: count,
    fields: z.looseObject({ id: z.string(), revision: z.number() }),
  })
  .transform(({ kind, sequence, fields }): Stored => ({ kind, fields: { ...fields, sequence } }));
const summaryRow = z
  .object({ sequence: count, summary: summarySchema })
  .transform(({ sequence, summary }): Summary => ({ ...summary, sequence }));

/** What a writer has read. The write happens only if all of it is still so. */
export interface Seen {
  /** By id. Null for a record that did not exist. */
  revisions: Record<string, number | null>;
  /** Set when it has read a list, which any write may alter. */
  commits?: number;
}

/** The table of records. A row's other columns are derived from its `fields`, so that lists need not open those. */
export class RecordTable {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Oldest first. */
  where(condition: string, values: unknown[] = []): Promise<Stored[]> {
    const sql = `SELECT kind, sequence, fields FROM dev_triangle.records WHERE ${condition} ORDER BY sequence`;
    return this.#database.query(storedRow, sql, values);
  }

  async byId(ids: readonly string[]): Promise<Map<string, Stored>> {
    const possible = ids.filter((id) => !id.includes('\0'));
    const found = possible.length > 0 ? await this.where('id = ANY($1)', [possible]) : [];
    return new Map(found.map((stored) => [stored.fields.id, stored]));
  }

  /** The same records as `matcher` lets through. */
  list({ kinds, provider, statuses, repoPath, text, before, limit }: Query): Promise<Summary[]> {
    return this.#database.query(
      summaryRow,
      `SELECT sequence, summary FROM dev_triangle.records
       WHERE is_listed AND ($1::text[] IS NULL OR kind = ANY($1)) AND ($2::text IS NULL OR provider = $2)
         AND ($3::text[] IS NULL OR status = ANY($3)) AND ($5::text IS NULL OR strpos(words, $5) > 0)
         AND ($4::text IS NULL OR starts_with(repo_path, $4) AND substr(repo_path, length($4) + 1, 1) IN ('', '/', '\\'))
         AND ($6::bigint IS NULL OR sequence < $6)
       ORDER BY sequence DESC LIMIT $7`,
      [
        kinds,
        provider?.toLowerCase() || undefined,
        statuses?.map((status) => status.toUpperCase()),
        repoPath || undefined,
        text?.toLowerCase(),
        before,
        limit,
      ],
    );
  }

  async commits(): Promise<number> {
    const [row] = await this.#database.query(z.object({ commits: count }), 'SELECT commits FROM dev_triangle.ledger');
    return row?.commits ?? 0;
  }

  async changes(since = ''): Promise<Changes> {
    const [, ledgerId, seen] = /^([\w-]{36}) (\d{1,15})$/.exec(since) ?? [];
    const [feed] = await this.#database.query(
      z.object({ cursor: z.string(), changed: z.array(summaryRow).nullable() }),
      `SELECT id || ' ' || commits AS cursor,
         CASE WHEN id::text = $1 AND commits - $2 BETWEEN 0 AND ${MAX_CHANGES} THEN (
           SELECT coalesce(json_agg(json_build_object('sequence', sequence, 'summary', summary)), '[]')
           FROM dev_triangle.records WHERE commit > $2
         ) END AS changed
       FROM dev_triangle.ledger`,
      [ledgerId, seen],
    );
    return { cursor: feed?.cursor ?? '', changed: feed?.changed ?? undefined };
  }

  /**
   * Writes the record, and with it `enqueued` to the engine's queue. A new record is given its sequence here.
   * Undefined when `seen` is out of date, or another record has its request key.
   */
  async write(stored: Stored, seen: Seen, enqueued?: Entry): Promise<Stored | undefined> {
    const summary = summarize(stored);
    const [row] = await this.#database.query(
      z.object({ sequence: count.nullable() }),
      'SELECT dev_triangle.write_record($1, $2, $3, $4, $5, $6, $7, $8, $9) AS sequence',
      [
        ...this.#database.writer,
        randomUUID(),
        seen.revisions,
        seen.commits,
        JSON.stringify(columnsOf(stored, summary), (_, value) => (typeof value === 'string' ? asText(value) : value)),
        summary,
        stored.fields,
        enqueued,
      ],
    );
    return row?.sequence ? { ...stored, fields: { ...stored.fields, sequence: row.sequence } } : undefined;
  }
}

function columnsOf({ fields }: Stored, summary: Summary) {
  const { id, kind, revision, title, repoPath, taskId } = summary;
  return {
    id,
    kind,
    revision,
    provider: summary.provider.toLowerCase(),
    status: summary.status.toUpperCase(),
    repo_path: repoPath,
    request_key: summary.requestKey,
    task_id: taskId,
    words: `${id}\n${title}\n${repoPath ?? ''}`.toLowerCase(),
    is_listed: !(kind === 'task' && taskId),
    is_running: Boolean(fields.supervision),
    is_untold: Boolean(fields.untold),
    entry: entrySchema.safeParse(fields.entry).data?.id,
  };
}

/** Without what PostgreSQL's text cannot hold: a zero, or half of a character that a clip has split. */
function asText(value: string): string {
  return Buffer.from(value).toString().replaceAll('\0', '\ufffd');
}
