// The fakes of the hosted services, as the vendors' own clients see them.
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import OpenAI, { toFile } from 'openai';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { startCursor } from '../fakes/cloud/cursor.ts';
import { startOpenAI } from '../fakes/cloud/openai.ts';
import { sandbox, until } from '../support/index.ts';

// Cursor's SDK has telemetry, and no switch for it.
beforeAll(() => {
  const reachable = Object.values(networkInterfaces()).flat();
  if (reachable.some(({ internal }) => !internal)) throw new Error('Run these with `npm run test:agents`.');
});

test("OpenAI's SDK uploads, starts, reads, follows up and cancels", async () => {
  const fake = await startOpenAI([{ say: 'Copied.' }, { stuck: true }]);
  onTestFinished(() => fake.close());
  const options = { apiKey: fake.apiKey, baseURL: fake.env.OPENAI_BASE_URL, maxRetries: 0 };
  const client = new OpenAI(options);
  const { sessions, environments } = client.beta.agents;
  await expect(new OpenAI({ ...options, apiKey: 'wrong' }).beta.agents.sessions.list()).rejects.toMatchObject({
    constructor: OpenAI.AuthenticationError,
    code: 'invalid_api_key',
  });
  await expect(sessions.retrieve('sess_none')).rejects.toBeInstanceOf(OpenAI.NotFoundError);

  const file = await client.files.create({
    file: await toFile(Buffer.from('uploaded '), 'a'),
    purpose: 'user_data',
    expires_after: { anchor: 'created_at', seconds: 3600 },
  });
  const { id, environment } = await sessions.create({
    agent: { model: 'any', instructions: 'At the end, run `cat a b > outputs/both`.' },
    environment: {
      type: 'openai_hosted',
      network: { access: 'enabled' },
      files: [
        { type: 'file_id', path: '/workspace/a', file_id: file.id },
        { type: 'inline', path: '/workspace/b', data: btoa('inline') },
      ],
      setup_commands: [{ command: 'mkdir outputs', cwd: '/workspace' }],
    },
    input: 'Copy',
    metadata: { ref: 'ours' },
  });
  const turnThatIs = (wanted) =>
    until(async () => (await sessions.turns.list(id)).data.find(({ status }) => status === wanted));
  const turn = await turnThatIs('completed');
  const items = [];
  for await (const item of sessions.turns.items.list(turn.id, { session_id: id, order: 'asc' })) items.push(item);
  expect(items.map(({ type }) => type)).toEqual(['message', 'message', 'reasoning', 'command_execution', 'message']);
  const [artifact] = (await sessions.artifacts.list(id)).data;
  expect(await (await sessions.artifacts.content(artifact.id, { session_id: id })).text()).toBe('uploaded inline');
  expect((await environments.retrieve(environment.id)).status).toBe('connected');
  await sessions.list({ metadata: { ref: 'ours' } });
  expect(fake.requests.at(-1).query).toEqual({ 'metadata[ref]': 'ours' });

  const input = [{ role: 'user', content: [{ type: 'input_text', text: 'More' }] }];
  const message = { events: [{ type: 'agent.session.input.message', input }], 'Idempotency-Key': 'once' };
  await sessions.events.create(id, message);
  await turnThatIs('in_progress');
  await sessions.events.create(id, message);
  await sessions.events.create(id, { events: [{ type: 'agent.session.input.cancel' }] });
  await turnThatIs('cancelled');
  expect(fake.sessions[0].messages).toEqual(['Copy', 'More']);
});

test("Cursor's SDK starts, streams, archives, follows up, cancels and reads usage", async () => {
  const fake = await startCursor([{ files: { 'a.txt': 'new\n' }, say: 'Edited.' }, { stuck: true }]);
  onTestFinished(() => fake.close());
  const box = sandbox(fake.env);
  const repo = box.repo({ 'a.txt': 'old\n' });
  const { bare } = fake.host(box, repo);
  const args = [join(import.meta.dirname, 'support/cursor-client.mjs'), 'https://github.com/acme/app', 'main'];
  const { stdout } = await execa(process.execPath, args, { cwd: box.root, env: box.env, extendEnv: false });

  const { branch } = fake.sessions[0];
  expect(JSON.parse(stdout)).toMatchObject({
    me: { apiKeyName: 'Key' },
    refused: 'AuthenticationError unauthorized',
    streamed: expect.arrayContaining(['status', 'assistant', 'tool_call']),
    finished: { status: 'finished', result: 'Edited.', git: { branches: [{ branch }] } },
    archived: 'ConfigurationError agent_archived',
    busy: 'AgentBusyError agent_busy',
    status: 'cancelled',
    usage: { usage: { outputTokens: 200 }, cost: { chargedCents: 50 } },
    missing: expect.stringContaining('agent_not_found'),
  });
  expect(box.git(bare, 'show', `${branch}:a.txt`)).toBe('new');
});
