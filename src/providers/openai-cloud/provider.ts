import * as z from 'zod';
import { required, TriangleError, tolerating } from '../../base/errors.ts';
import { call, segment } from '../cloud/http.ts';
import { findSent, type Receipt, sendOnce } from '../cloud/send-once.ts';
import { type Connection, connect, pollOverrideMs, reachedByKey } from '../cloud/service.ts';
import type { CloudWorker, Progress } from '../cloud-contract.ts';
import { getSession, hasEnded, listPage, listTurns, OPENAI, type Session, sessionPath, sessionSchema } from './api.ts';
import { cursorAt, observeSession, readCursor } from './observe.ts';
import { HAND_IN, INSTRUCTIONS, listHandIns, sandboxFor, wasReplaced } from './sandbox.ts';

/** The API has no default. */
const DEFAULT_MODEL = 'gpt-6.2-sol';
const SESSIONS = 'agents/sessions';
const CREATE = 'openai create';

export const openaiCloudProvider: CloudWorker = {
  ...reachedByKey(OPENAI, (connection) =>
    listPage(connection, { path: SESSIONS, query: { limit: 1 }, retries: 0 }, z.unknown()),
  ),
  runs: 'in_the_cloud',
  takes: 'upload',
  caution:
    "openai-cloud uploads the repository's tracked files, and is billed to OPENAI_API_KEY, not to a ChatGPT plan.",

  async start(work, { env, artifacts }, signal) {
    const connection = connect(OPENAI, env, signal);
    const { key, config, prompt, base, tree } = work;
    const agent = { model: config.model ?? DEFAULT_MODEL, instructions: INSTRUCTIONS };
    let environment: object | undefined;
    const { result: id } = await sendOnce(connection, artifacts, {
      key,
      scope: CREATE,
      async prepare() {
        environment = await sandboxFor(connection, work);
        return undefined;
      },
      async send({ marker }) {
        const body = { agent, environment, input: prompt, metadata: { ref: marker, base, tree } };
        return (await call(connection, { path: SESSIONS, body }, sessionSchema)).id;
      },
      find: (receipt) => findMarked(connection, receipt),
    });
    return { id };
  },

  async findStarted(key, { env, artifacts }, signal) {
    const find = (receipt: Receipt) => findMarked(connect(OPENAI, env, signal), receipt);
    const id = await findSent(artifacts, { key, scope: CREATE, find });
    return id ? { id } : undefined;
  },

  async reply(id, { key, text, progress }, { env, artifacts }, signal) {
    const connection = connect(OPENAI, env, signal);
    const content = [{ type: 'input_text', text: `${required(text, 'text')}\n\n${HAND_IN}` }];
    const body = { events: [{ type: 'agent.session.input.message', input: [{ role: 'user', content }] }] };
    const { before } = await sendOnce(connection, artifacts, {
      key,
      scope: `openai message ${id}`,
      async prepare() {
        const turn = (await listTurns(connection, id)).at(-1);
        const session = await getSession(connection, id);
        await requireUsable(connection, session, progress);
        // A message would join that turn, and we would wait for the next one.
        if (turn && !hasEnded(turn)) throw new TriangleError('unavailable', 'The session is still at work.');
        return cursorAt(session, turn);
      },
      async send({ marker }) {
        const headers = { 'idempotency-key': marker };
        await call(connection, { path: sessionPath(id, 'events'), headers, body }, z.unknown());
        return id;
      },
      find: async ({ before }) => (await listTurns(connection, id, readCursor(before).turn))[0]?.id,
    });
    return required(before, 'cursor');
  },

  observe: async (id, cursor, { env }, signal) => observeSession(connect(OPENAI, env, signal), id, cursor),

  async stop(id, { env }, signal) {
    const connection = connect(OPENAI, env, signal);
    const turns = await listTurns(connection, id);
    const isAtRest = turns.length > 0 ? turns.every(hasEnded) : (await getSession(connection, id)).status === 'failed';
    // Sent even so, since a message that was just accepted shows as a turn only later.
    const body = { events: [{ type: 'agent.session.input.cancel' }] };
    await call(connection, { path: sessionPath(id, 'events'), body, retries: 3 }, z.unknown()).catch((error) => {
      if (!isAtRest) throw error;
    });
  },

  pollIntervalMs: (waitedMs, env) => pollOverrideMs(OPENAI, env) ?? Math.min(2000 + waitedMs / 10, 15_000),
};

/** A new session can be missing from a filtered list for a while, so the newest are looked through too. */
async function findMarked(connection: Connection, { marker }: Receipt): Promise<string | undefined> {
  for (const query of [{ 'metadata[ref]': marker }, { limit: 100 }]) {
    const { data } = await listPage(connection, { path: SESSIONS, query }, sessionSchema);
    const found = data.find(({ metadata }) => metadata.ref === marker);
    if (found) return found.id;
  }
  return undefined;
}

/** A session can go on only while its sandbox holds exactly the work that the message is about. */
async function requireUsable(connection: Connection, session: Session, progress: Progress | undefined): Promise<void> {
  const gone = (why: string) => new TriangleError('session_gone', why);
  if (session.status === 'failed') throw gone('The session has failed.');
  const path = `agents/environments/${segment(OPENAI, session.environment.id ?? '')}`;
  const sandbox = await tolerating(['not_found'], call(connection, { path }, z.object({ status: z.string() })));
  const status = sandbox?.status ?? 'expired';
  if (status === 'expired' || status === 'failed') throw gone(`Its sandbox has ${status}.`);
  const handIns = await listHandIns(connection, session.id);
  if (wasReplaced(handIns)) throw gone('Its sandbox was replaced.');
  const { base, tree } = { ...session.metadata, ...handIns.at(-1) };
  if (progress && (progress.base !== base || progress.tree !== tree)) throw gone('The change has moved on without it.');
}
