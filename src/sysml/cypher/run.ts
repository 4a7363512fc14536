import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { ownProgram } from '../../base/install.ts';
import { tryParseJson } from '../../base/json.ts';
import { narrowEnvironment } from '../../system/environment.ts';
import { run } from '../../system/process.ts';
import { stampOf } from '../store/open.ts';
import { chooseRoot } from '../store/registry.ts';
import { readingQuery } from './guard.ts';
import { replySchema } from './protocol.ts';

export interface CypherRequest {
  query: string;
  path?: string;
  offset?: number;
  timeoutSec: number;
}

/** Runs a reading query in a process of its own, because one can crash the engine or outlast its timeout. */
export async function runCypher(env: Env, request: CypherRequest, signal?: AbortSignal) {
  const { offset = 0, timeoutSec } = request;
  const query = readingQuery(request.query);
  const indexed = await chooseRoot(env, request.path);
  await stampOf(indexed);
  const { command, args } = ownProgram('dev-triangle-cypher');
  const deadlineMs = Math.ceil(timeoutSec * 1000);
  const input = JSON.stringify({ database: indexed.database, query, offset, deadlineMs });
  const result = await run(command, args, { input, env: narrowEnvironment(env), timeoutMs: deadlineMs, signal });

  const { data: reply } = replySchema.safeParse(tryParseJson(result.stdout));
  if (reply && 'error' in reply) throw new TriangleError(reply.code, reply.error);
  if (reply) {
    const next = offset + reply.rows.length;
    return { ...reply, ...(next < reply.total && { nextOffset: next }) };
  }
  const advice = 'Narrow it, bound its paths or add a LIMIT.';
  if (result.timedOut) throw new TriangleError('timed_out', `The query was stopped after ${timeoutSec} s. ${advice}`);
  throw new TriangleError('query_failed', `The query ended the process that ran it; the graph is unharmed. ${advice}`);
}
