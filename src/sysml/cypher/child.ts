import { text } from 'node:stream/consumers';
import type * as z from 'zod';
import { PAGE_CHARS } from '../../base/answer.ts';
import { messageOf, TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { eachRow, withDatabase } from '../store/engine.ts';
import { type replySchema, requestSchema } from './protocol.ts';

const GRACE_MS = 2000;

/** Answers one query from stdin. */
export async function answerQuery(): Promise<void> {
  const request = requestSchema.parse(JSON.parse(await text(process.stdin)));
  // The parent enforces the deadline. This is for when the parent has been killed.
  setTimeout(() => process.kill(process.pid, 'SIGKILL'), request.deadlineMs + GRACE_MS).unref();
  const reply: z.output<typeof replySchema> = await pageOfRows(request).catch((error) => {
    if (error instanceof TriangleError) return { error: error.message, code: error.code };
    const advice = 'The resource sysmledgraph://schema lists the tables.';
    return { error: `The query failed: ${clip(messageOf(error).trim(), 1000)}\n${advice}`, code: 'query_failed' };
  });
  process.stdout.write(JSON.stringify(reply));
}

function pageOfRows({ database, query, offset }: z.output<typeof requestSchema>) {
  return withDatabase(database, 'read', async (connection) => {
    // Unlike query(), prepare() refuses a second statement.
    const statement = await connection.prepare(query);
    if (!statement.isSuccess()) throw new Error(statement.getErrorMessage());
    const rows: unknown[] = [];
    let [skipped, chars] = [0, 0];
    const total = eachRow(await connection.execute(statement), (row) => {
      if (skipped++ < offset) return true;
      const json = JSON.stringify(row, withoutBigInt);
      chars += json.length + 1;
      if (chars > PAGE_CHARS && rows.length > 0) return false;
      return rows.push(JSON.parse(json));
    });
    return { rows, total };
  });
}

function withoutBigInt(_key: string, value: unknown): unknown {
  if (typeof value !== 'bigint') return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
