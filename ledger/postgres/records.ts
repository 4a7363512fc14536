import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { type Entry, entrySchema } from '../common.ts';
import type { Changes, Query, Summary } from '../store.ts';
import { type Stored, spellingsOf, summarize, summarySchema } from '../stored.ts';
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

  list(query: Query): Promise<Summary[]> {
    const { condition, values } = conditionOf(query);
    const sql = `SELECT sequence, summary FROM dev_triangle.records WHERE ${condition}
      ORDER BY sequence DESC LIMIT $${values.length + 1}`;
    return this.#database.query(summaryRow, sql, [...values, query.limit]);
  }

  async count(query: Query): Promise<number> {
    const { condition, values } = conditionOf(query);
    const sql = `SELECT count(*) FROM dev_triangle.records WHERE ${condition}`;
    return (await this.#database.query(z.object({ count }), sql, values))[0]?.count ?? 0;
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
  const [wholeId, shortId] = spellingsOf(id);
  return {
    id,
    kind,
    revision,
    provider: summary.provider.toLowerCase(),
    status: summary.status.toUpperCase(),
    repo_path: repoPath,
    request_key: summary.requestKey,
    task_id: taskId,
    member: summary.by,
    changed_at: Date.parse(summary.updatedAt ?? ''),
    whole_id: wholeId,
    short_id: shortId,
    words: `${id}\n${title}\n${repoPath ?? ''}`.toLowerCase(),
    is_listed: !(kind === 'task' && taskId),
    is_running: Boolean(fields.supervision),
    is_untold: Boolean(fields.untold),
    entry: entrySchema.safeParse(fields.entry).data?.id,
  };
}

/** The same records as `matcher` lets through. Every value is a parameter. */
function conditionOf(query: Query): { condition: string; values: unknown[] } {
  const { kinds, provider, statuses, repoPath, by, isStandalone, changedSince, idStarts, text, before } = query;
  const values: unknown[] = [];
  const $ = (value: unknown) => `$${values.push(value)}`;
  const anyOf = (conditions: string[]) => `(${conditions.join(' OR ') || 'false'})`;
  // The range is what the index can serve. In the order of bytes, `]` follows both separators.
  const isBelow = (folder: string) =>
    `repo_path >= ${folder} AND repo_path < ${folder} || ']'
     AND substr(repo_path, length(${folder}) + 1, 1) IN ('', '/', '\\')`;
  const startsWith = (pattern: string) => `whole_id LIKE ${pattern} OR short_id LIKE ${pattern}`;
  const conditions = [
    'is_listed',
    kinds && `kind = ANY(${$(kinds)})`,
    provider && `provider = ${$(provider.toLowerCase())}`,
    statuses && `status = ANY(${$(statuses.map((status) => status.toUpperCase()))})`,
    repoPath && anyOf([repoPath].flat().map((folder) => isBelow($(folder)))),
    by && `member = ${$(by)}`,
    isStandalone && 'task_id IS NULL',
    changedSince !== undefined && `changed_at >= ${$(changedSince)}`,
    idStarts && anyOf(idStarts.map((start) => startsWith($(`${start.replace(/[\\%_]/g, '\\$&')}%`)))),
    text && `strpos(words, ${$(text.toLowerCase())}) > 0`,
    before !== undefined && `sequence < ${$(before)}`,
  ];
  return { condition: conditions.filter(Boolean).join(' AND '), values };
}

/** Without what PostgreSQL's text cannot hold: a zero, or half of a character that a clip has split. */
function asText(value: string): string {
  return Buffer.from(value).toString().replaceAll('\0', '\ufffd');
}
