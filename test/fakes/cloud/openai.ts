import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { writeFiles } from '../../support/sandbox.ts';
import { Refusal, serve, type Turn, valid } from './service.ts';

const MIB = 2 ** 20;
const INVALID = 'invalid_request_error';
const path = z.string().startsWith('/workspace/');
const userMessage = z.strictObject({
  type: z.literal('message').optional(),
  role: z.literal('user'),
  content: z.array(z.strictObject({ type: z.literal('input_text'), text: z.string().min(1) })).min(1),
});
const createSchema = z.strictObject({
  agent: z.strictObject({ model: z.string().min(1), instructions: z.string().optional() }),
  environment: z.strictObject({
    type: z.literal('openai_hosted'),
    network: z.strictObject({ access: z.enum(['enabled', 'disabled', 'restricted']) }).optional(),
    files: z
      .array(
        z.union([
          z.strictObject({ type: z.literal('inline'), path, data: z.base64().max(Math.ceil((5 * MIB) / 3) * 4) }),
          z.strictObject({ type: z.literal('file_id'), path, file_id: z.string() }),
        ]),
      )
      .max(50)
      .default([]),
    setup_commands: z.array(z.strictObject({ command: z.string(), cwd: z.string().default('/workspace') })).default([]),
  }),
  input: z.string().min(1),
  metadata: z.record(z.string().max(64), z.string().max(512)).default({}),
});
const eventsSchema = z.strictObject({
  events: z.tuple([
    z.union([
      z.strictObject({ type: z.literal('agent.session.input.message'), input: z.tuple([userMessage]) }),
      z.strictObject({ type: z.literal('agent.session.input.cancel') }),
    ]),
  ]),
});
const uploadSchema = z.strictObject({
  file: z.file().max(50 * MIB),
  purpose: z.literal('user_data'),
  'expires_after[anchor]': z.literal('created_at').optional(),
  'expires_after[seconds]': z.coerce.number().min(3600).max(2_592_000).optional(),
});
const pageSchema = z.strictObject({
  limit: z.coerce.number().int().min(1).max(100).default(20),
  order: z.enum(['asc', 'desc']).default('desc'),
  after: z.string().optional(),
});

const newId = (prefix) => `${prefix}_${randomBytes(12).toString('hex')}`;
const now = () => Math.floor(Date.now() / 1000);

/**
 * The part of OpenAI's Agents API that a worker needs, with the shapes and limits of the types in `openai`. A sandbox is
 * a folder, in which the files that were sent are written and the setup commands really run. Besides the fields of Turn,
 * `forgets` leaves out the command that it was told to end with, and `resets` first replaces the sandbox.
 */
export async function startOpenAI(script: (Turn & { forgets?: boolean; resets?: boolean })[] = []) {
  const apiKey = ['fake', 'openai', 'key'].join('-');
  const turnsLeft = [...script];
  const uploads = new Map();
  const sessions = [];
  const sessionOf = (id) => found(sessions.find(({ view, isDeleted }) => view.id === id && !isDeleted));
  const turnOf = (id, turnId) => found(sessionOf(id).turns.find((turn) => turn.id === turnId));

  const routes = {
    'upload POST /v1/files': async ({ body }) => {
      const { file, purpose } = valid(uploadSchema, body, INVALID);
      const id = newId('file');
      uploads.set(id, Buffer.from(await file.arrayBuffer()));
      return {
        id,
        object: 'file',
        bytes: file.size,
        created_at: now(),
        filename: file.name,
        purpose,
        status: 'processed',
      };
    },
    'create POST /v1/agents/sessions': ({ body }) => {
      const request = valid(createSchema, body, INVALID);
      for (const { file_id } of request.environment.files) if (file_id) found(uploads.get(file_id));
      const view = {
        ...{ id: newId('sess'), object: 'agent.session', created_at: now(), last_active_at: now(), status: 'idle' },
        agent: { id: newId('agent'), name: null, instructions: null, tools: [], ...request.agent },
        environment: { id: newId('env'), type: 'openai_hosted' },
        ...{ error: null, usage: null, required_actions: [], vault_ids: [], metadata: request.metadata },
        spend_control: { limit: null, consumed: 0 },
      };
      const session = { view, request, messages: [], turns: [], items: [], artifacts: [], keys: new Set() };
      sessions.push(Object.assign(session, { id: view.id, sandbox: 'pending' }));
      session.working = provision(session).then(
        () => takeTurn(session, request.input),
        (error) => Object.assign(view, { status: 'failed', error: `A setup command failed: ${error.stderr}` }),
      );
      return view;
    },
    'list GET /v1/agents/sessions': ({ query }) => {
      const paging = Object.entries(query).filter(([name]) => !/^metadata\[.+\]$/.test(name));
      // A new session takes a while to show in a filtered list, and here it never does.
      const shown = paging.length < Object.keys(query).length ? [] : sessions.filter(({ isDeleted }) => !isDeleted);
      return page(
        shown.map(({ view }) => view),
        Object.fromEntries(paging),
      );
    },
    'get GET /v1/agents/sessions/:id': (_, id) => sessionOf(id).view,
    'events POST /v1/agents/sessions/:id/events': ({ body, headers }, id) => {
      const session = sessionOf(id);
      const [{ input }] = valid(eventsSchema, body, INVALID).events;
      const key = headers['idempotency-key'];
      const active = () => session.turns.find(({ completed_at }) => !completed_at);
      const cancel = () => active() && end(session, active(), 'cancelled');
      if (!input) {
        // Events keep their order, so this also ends a turn that has yet to show.
        cancel();
        session.working = session.working.then(cancel);
      } else if (!key || !session.keys.has(key)) {
        if (active()) throw new Refusal(409, 'active_turn_not_steerable');
        session.keys.add(key);
        // The turn shows only after the answer.
        session.working = session.working.then(() => pause()).then(() => takeTurn(session, input[0].content[0].text));
      }
      return new Response(null, { status: 202 });
    },
    'turns GET /v1/agents/sessions/:id/turns': ({ query }, id) => page(sessionOf(id).turns, query),
    'items GET /v1/agents/sessions/:id/turns/:turn/items': ({ query }, id, turnId) =>
      page(
        sessionOf(id).items.filter(({ turn_id }) => turn_id === turnOf(id, turnId).id),
        query,
      ),
    'artifacts GET /v1/agents/sessions/:id/artifacts': ({ query }, id) =>
      page(
        sessionOf(id).artifacts.map(({ view }) => view),
        query,
      ),
    'content GET /v1/agents/sessions/:id/artifacts/:artifact/content': (_, id, artifactId) =>
      new Response(found(sessionOf(id).artifacts.find(({ view }) => view.id === artifactId)).bytes),
    'environment GET /v1/agents/environments/:id': (_, id) => {
      const { sandbox } = found(sessions.find(({ view }) => view.environment.id === id));
      return {
        id,
        object: 'agent.environment',
        type: 'openai_hosted',
        status: sandbox,
        files: [],
        plugins: [],
        skills: [],
      };
    },
  };

  const service = await serve({
    routes,
    authorize({ headers, path }) {
      if (headers.authorization !== `Bearer ${apiKey}`) throw new Refusal(401, 'invalid_api_key', 'Incorrect API key.');
      if (path.startsWith('/v1/agents') && headers['openai-beta'] !== 'agents=v1')
        throw new Refusal(400, 'invalid_beta');
    },
    errorBody: (status, code, message) => ({
      error: { type: status < 500 ? INVALID : 'server_error', code, message, param: null },
    }),
  });

  async function provision(session) {
    const { files, setup_commands } = session.request.environment;
    const { folder, sh } = service.machine();
    const here = (text) => text.replaceAll('/workspace', folder);
    for (const { path, data, file_id } of files) {
      writeFiles(folder, { [path.slice('/workspace/'.length)]: uploads.get(file_id) ?? Buffer.from(data, 'base64') });
    }
    for (const { command, cwd } of setup_commands) await sh(here(command), here(cwd));
    Object.assign(session, { folder, sandbox: 'connected', sh: (command) => sh(here(command)) });
  }

  async function takeTurn(session, text) {
    const { view, request } = session;
    const { files = {}, say = 'Done.', stuck, error, forgets, resets } = turnsLeft.shift() ?? {};
    const turn = {
      ...{ id: newId('turn'), object: 'agent.session.turn', session_id: view.id, agent_id: view.agent.id },
      ...{ status: 'in_progress', created_at: now(), started_at: now(), completed_at: null },
      ...{ error: null, usage: null, subagent_id: null },
    };
    const add = (item) => session.items.push({ id: newId('item'), turn_id: turn.id, status: 'completed', ...item });
    const speak = (phase, text) =>
      add({ type: 'message', role: 'assistant', phase, content: [{ type: 'output_text', text }] });
    session.messages.push(text);
    session.turns.push(turn);
    view.status = 'in_progress';
    add({ type: 'message', role: 'user', phase: null, content: [{ type: 'input_text', text }] });
    if (session.sandbox === 'expired') return end(session, turn, 'failed', 'sandbox_error');
    if (resets) await provision(session);
    speak('commentary', 'Reading the code.');
    add({ type: 'reasoning', status: null, summary: [] });
    writeFiles(join(session.folder, 'repo'), files);
    if (stuck) return;
    if (error) return end(session, turn, 'failed', error);
    const [, command] = (!forgets && /run `(.+?)`/.exec(`${request.agent.instructions} ${text}`)) || [];
    if (command)
      add({
        type: 'command_execution',
        command,
        output: await session.sh(command),
        exit_code: 0,
        cwd: null,
        duration_ms: 1,
      });
    if (turn.completed_at) return;
    speak('final_answer', say);
    const outputs = join(session.folder, 'outputs');
    for (const name of existsSync(outputs) ? readdirSync(outputs) : []) {
      const bytes = readFileSync(join(outputs, name));
      const ids = { id: newId('artifact'), session_id: view.id, turn_id: turn.id, environment_id: view.environment.id };
      const file = { path: `/workspace/outputs/${name}`, size_bytes: bytes.length, created_at: now() };
      session.artifacts.push({ bytes, view: { ...ids, ...file, object: 'agent.session.artifact' } });
    }
    end(session, turn, 'completed');
  }

  return {
    ...service,
    apiKey,
    env: { OPENAI_API_KEY: apiKey, OPENAI_BASE_URL: `${service.origin}/v1`, OPENAI_POLL_MS: '20' },
    /** Each has `id`, `request`, `messages`, `turns` and `sh`. Set `sandbox` to 'expired', or `isDeleted`. */
    sessions,
    isAtWork: () => sessions.some(({ turns }) => turns.some(({ completed_at }) => !completed_at)),
    async close() {
      await Promise.allSettled(sessions.map(({ working }) => working));
      await service.close();
    },
  };
}

/** Each turn takes 1,000 tokens in and 100 out, and costs 25 cents. */
function end({ view }, turn, status, code?) {
  const details = { input_tokens_details: { cached_tokens: 400 }, output_tokens_details: { reasoning_tokens: 10 } };
  const usage = { input_tokens: 1000, output_tokens: 100, total_tokens: 1100, ...details };
  Object.assign(turn, { status, usage, completed_at: now(), error: code ? { code, message: 'It went wrong.' } : null });
  view.status = 'idle';
  view.spend_control.consumed += 25;
}

function pause() {
  return new Promise((resolve) => setTimeout(resolve, 50));
}

function found(thing) {
  if (!thing) throw new Refusal(404, 'not_found', 'No such object.');
  return thing;
}

/** A page may be shorter than its limit. Below a session's own lists it is, so that every reader has to turn pages. */
function page(items, query) {
  const { limit, order, after } = valid(pageSchema, query, INVALID);
  const ordered = order === 'asc' ? items : items.toReversed();
  const start = after ? ordered.findIndex(({ id }) => id === after) + 1 : 0;
  if (after && !start) throw new Refusal(400, INVALID, 'Unknown cursor.');
  const data = ordered.slice(start, start + Math.min(limit, items[0]?.object === 'agent.session' ? 100 : 2));
  const [first_id, last_id] = [data[0]?.id ?? null, data.at(-1)?.id ?? null];
  return { object: 'list', data, first_id, last_id, has_more: start + data.length < ordered.length };
}
