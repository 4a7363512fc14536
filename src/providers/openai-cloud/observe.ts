import * as z from 'zod';
import { tryParseJson } from '../../base/json.ts';
import { tail } from '../../base/text.ts';
import { download } from '../cloud/http.ts';
import { isLimit, limitOf } from '../cloud/limits.ts';
import { doneOrAsking } from '../cloud/questions.ts';
import type { Connection } from '../cloud/service.ts';
import type { CloudState } from '../cloud-contract.ts';
import { getSession, hasEnded, listAll, listTurns, type Session, sessionPath, type Turn } from './api.ts';
import { listHandIns, wasReplaced } from './sandbox.ts';

const PASSING_FAULTS = /^(server_|connection_|internal_|sandbox_|request_timeout|max_output_|flex_)/;

/** The session's last turn before our message, and the cents that it had cost by then. */
const cursorSchema = z.object({ turn: z.string().optional(), spent: z.number().optional() });
type Cursor = z.infer<typeof cursorSchema>;

const itemSchema = z.object({
  id: z.string().optional(),
  type: z.string(),
  status: z.string().optional(),
  role: z.string().optional(),
  // Only a message's is a list of parts.
  content: z.array(z.object({ text: z.string().optional() })).catch([]),
  command: z.string().optional(),
  output: z.string().optional().catch(undefined),
});
type Item = z.infer<typeof itemSchema>;

interface TurnRead {
  turnId: string;
  lastId?: string;
  lastWords?: string;
  activities: string[];
}

/** What has been read of the turn that this process follows, so that a poll fetches only what is new. */
let known: TurnRead | undefined;

export function cursorAt(session: Session, lastTurn: Turn | undefined): string {
  return JSON.stringify({ turn: lastTurn?.id, spent: session.spend_control?.consumed } satisfies Cursor);
}

export function readCursor(cursor: string | undefined): Cursor {
  return cursorSchema.safeParse(tryParseJson(cursor ?? '')).data ?? { spent: 0 };
}

/** A session is `idle` before its turn, after a good one and after a failed one. Only the turn tells. */
export async function observeSession(connection: Connection, id: string, cursor?: string): Promise<CloudState> {
  const since = readCursor(cursor);
  const turn = (await listTurns(connection, id, since.turn)).at(-1);
  const { activities, lastWords } = (turn && (await readTurn(connection, id, turn))) ?? {};
  const session = await getSession(connection, id);
  const consumed = session.spend_control?.consumed;
  const cents = consumed === undefined || since.spent === undefined ? 0 : consumed - since.spent;
  const usage = {
    inputTokens: turn?.usage?.input_tokens,
    outputTokens: turn?.usage?.output_tokens,
    // No turn is free, so its cost has yet to be recorded.
    costUsd: cents > 0 ? cents / 100 : undefined,
  };
  const seen = { activities, usage: Object.values(usage).some((figure) => figure !== undefined) ? usage : undefined };
  if (!turn || !hasEnded(turn)) {
    // A turn that has ended since it was read says more, at the next look.
    const halt = haltOf(session);
    const isStuck = halt && !(await listTurns(connection, id, since.turn)).some(hasEnded);
    return { ...seen, ...(isStuck ? halt : { phase: 'working' }) };
  }

  const handIns = await listHandIns(connection, id);
  if (wasReplaced(handIns)) return { ...seen, phase: 'interrupted', text: 'OpenAI replaced the sandbox.' };
  const newest = handIns.at(-1);
  const diff =
    newest && (await download(connection, { path: sessionPath(id, 'artifacts', newest.artifactId, 'content') }));
  const patch = diff && { diff, baseCommit: session.metadata.base };
  return { ...seen, patch, ...endingOf(turn, lastWords, newest?.turnId === turn.id) };
}

/** Why a session does no work, though its turn has not ended. */
function haltOf({ status, error }: Session): CloudState | undefined {
  if (status === 'failed') return failure(error);
  if (status === 'budget_reached') {
    const text = 'The session has reached its spending limit. Raise that at OpenAI.';
    return { phase: 'quota', text, limit: { isOutOfCredit: true } };
  }
  // We give it no tool that needs an answer, so all that it can be waiting for is its sandbox.
  return status === 'requires_action' ? { phase: 'interrupted', text: 'The sandbox was disconnected.' } : undefined;
}

function endingOf({ status, error }: Turn, lastWords: string | undefined, hasHandedIn: boolean): CloudState {
  if (status === 'cancelled') return { phase: 'failed', text: 'The turn was cancelled at OpenAI.' };
  if (status === 'completed') {
    const ending = doneOrAsking(lastWords);
    return ending.phase === 'done' && !hasHandedIn
      ? { phase: 'interrupted', text: 'No change was handed in.' }
      : ending;
  }
  const code = error?.code ?? '';
  const { text } = failure(error && `${error.message} (${code})`);
  if (isLimit(code)) return { phase: 'quota', text, limit: limitOf(code, text) };
  if (code === 'authentication_error') return { phase: 'auth', text };
  return { phase: PASSING_FAULTS.test(code) ? 'interrupted' : 'failed', text };
}

function failure(cause = 'It gave no reason.'): CloudState {
  return { phase: 'failed', text: `OpenAI could not go on: ${cause}` };
}

async function readTurn(connection: Connection, sessionId: string, turn: Turn) {
  const read: TurnRead = known?.turnId === turn.id ? { ...known } : { turnId: turn.id, activities: [] };
  const path = sessionPath(sessionId, 'turns', turn.id, 'items');
  for (const item of await listAll(connection, path, itemSchema, read.lastId)) {
    if (item.status === 'in_progress' && !hasEnded(turn)) break;
    const activity = activityOf(item);
    if (activity) read.activities = [...read.activities, activity];
    if (item.role === 'assistant') read.lastWords = activity;
    read.lastId = item.id ?? read.lastId;
  }
  known = read;
  return read;
}

function activityOf({ role, content, command, output = '' }: Item): string | undefined {
  if (command !== undefined) return `$ ${command}\n${tail(output, 2000)}`.trimEnd();
  return role === 'assistant' ? content.map(({ text = '' }) => text).join('') : undefined;
}
