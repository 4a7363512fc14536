import { describe, expect, onTestFinished, test } from 'vitest';
import { isSecretName } from '../../src/base/secret-values.ts';
import { loadCloudWorker, loadProvider, PROVIDER_KINDS } from '../../src/providers/registry.ts';
import { startCursor } from '../fakes/cloud/cursor.ts';
import { startOpenAI } from '../fakes/cloud/openai.ts';
import { installAcpAgent } from '../fakes/install-acp.ts';
import { installAgy } from '../fakes/install-agy.ts';
import { startJules } from '../fakes/jules/index.ts';
import { sandbox, until } from '../support/index.ts';
import { type Install, localAgentContract } from './contract.ts';
import { installReplay } from './replays.ts';
import { configFor, runAgent } from './run-agent.ts';

const AGY_SCRIPTS = {
  finishes: [{ print: 'Warning: a newer version is available' }, { say: 'All done.' }],
  stalls: [{ say: 'Half way.' }, { holdUntil: 'never' }],
  crashes: [{ fail: { status: 'INTERNAL', code: 500, message: 'Out of order' } }],
  refused: [{ deny: 'command' }],
  signedOut: { signedIn: false },
  rejected: [{ fail: { status: 'UNAUTHENTICATED', code: 401, message: 'No' } }],
  overQuota: [{ fail: { status: 'RESOURCE_EXHAUSTED', code: 429, message: 'No' } }],
};

const fakeAgy: Install = async (box, scenario) => {
  const agy = installAgy(box, AGY_SCRIPTS[scenario]);
  return { received: () => agy.runs().at(-1)?.prompt ?? '' };
};

const TOKENS = { answer: { usage: { inputTokens: 100, outputTokens: 10 } } };
const ACP_TURNS = {
  finishes: [{ say: 'All ' }, { say: 'done.' }, TOKENS],
  stalls: [
    { say: 'Half way.' },
    { update: { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'Wait' }, hold: 'never' },
  ],
  crashes: [{ crash: 'Out of order' }],
  refused: [{ ask: { kind: 'fetch', title: 'Fetch' } }],
  rejected: [{ say: 'Error: Authentication failed (HTTP 401).' }],
  overQuota: [{ error: { message: 'Internal error: Rate limit reached' } }],
};

const fakeCopilot: Install = async (box, scenario) => {
  const errors = scenario === 'signedOut' ? { 'session/new': { code: -32000, message: 'Sign in' } } : {};
  const script = { abilities: { loadSession: true }, errors, turns: [ACP_TURNS[scenario]] };
  const agent = installAcpAgent(box, script, 'copilot');
  return { received: () => agent.prompts()[0] ?? '' };
};

function replay(kind, { promptIn = (stdin) => stdin, config = {} } = {}): Install {
  return async (box, scenario) => {
    const runs = installReplay(box, kind, scenario);
    return { config, received: () => runs().map(({ stdin }) => promptIn(stdin))[0] ?? '' };
  };
}

const CONTRACTS = {
  jules: (kind) => cloudWorkerContract(kind, (rounds) => startJules({ script: { rounds } })),
  'openai-cloud': (kind) => cloudWorkerContract(kind, startOpenAI),
  'cursor-cloud': (kind) => cloudWorkerContract(kind, startCursor),
  antigravity: (kind) => localAgentContract(kind, fakeAgy),
  codex: (kind) => localAgentContract(kind, replay(kind)),
  claude: (kind) =>
    localAgentContract(kind, replay(kind, { promptIn: (stdin) => JSON.parse(stdin).message.content[0].text })),
  gemini: (kind) => localAgentContract(kind, replay(kind)),
  copilot: (kind) => localAgentContract(kind, fakeCopilot),
  // These run on the same code as Copilot.
  ...Object.fromEntries(['opencode', 'qwen', 'acp'].map((kind) => [kind, () => {}])),
  command: (kind) => localAgentContract(kind, replay(kind, { config: { command: [kind] } }), { plain: true }),
};

describe.each(PROVIDER_KINDS)('%s', (kind) => {
  test('no setting is a secret, since jobs record their values', async () => {
    expect((await loadProvider(kind)).settings.filter(isSecretName)).toEqual([]);
  });

  CONTRACTS[kind](kind);
});

test('an API key is passed only if the profile names it', async () => {
  const box = sandbox({ ANTHROPIC_API_KEY: 'for-claude', JULES_API_KEY: 'for-jules', HTTPS_PROXY: 'http://proxy' });
  const runs = installReplay(box, 'claude', 'finishes');
  await runAgent(box, configFor('claude'));
  await runAgent(box, configFor('claude', { env: ['ANTHROPIC_API_KEY'] }));
  expect(runs().map(({ env }) => [env.ANTHROPIC_API_KEY, env.JULES_API_KEY, env.HTTPS_PROXY])).toEqual([
    [undefined, undefined, 'http://proxy'],
    ['for-claude', undefined, 'http://proxy'],
  ]);
});

function cloudWorkerContract(kind, startService) {
  async function given() {
    const service = await startService([{ files: { 'a.txt': 'new\n' } }, { files: { 'a.txt': 'newer\n' } }]);
    onTestFinished(service.close);
    return { service, box: sandbox(service.env), worker: await loadCloudWorker(kind), config: configFor(kind) };
  }

  test('it is ready with its keys, and names the one that is missing', async () => {
    const { box, worker, config } = await given();
    expect(await worker.missing(config, box.env)).toBeUndefined();
    expect(await worker.detect(config, box.runtime())).toMatchObject({ ready: true, signedIn: true });
    const [key] = worker.keys;
    box.env[key] = 'wrong-key';
    expect(await worker.detect(config, box.runtime())).toMatchObject({
      signedIn: false,
      problem: expect.stringContaining(key),
    });
    box.env[key] = '';
    expect(await worker.missing(config, box.env)).toContain(key);
    expect(await worker.detect(config, box.runtime())).toMatchObject({ ready: false, signedIn: false });
  });

  test('a key starts one session and sends one message, and the work comes back', async () => {
    const { service, box, worker, config } = await given();
    const repoPath = box.repo({ 'a.txt': 'old\n' });
    const hosted = worker.takes === 'pushed_branch' ? service.host(box, repoPath) : undefined;
    const context = [box.runtime(), new AbortController().signal];
    const [base, tree] = box.git(repoPath, 'rev-parse', 'HEAD', 'HEAD^{tree}').split('\n');
    const remote = hosted && { url: hosted.url, branch: 'main' };
    const work = { key: 'k', config, title: 'T', prompt: 'P', repoPath, base, tree, remote };
    expect(await worker.findStarted('k', ...context)).toBeUndefined();
    const { id, cursor } = await worker.start(work, ...context);
    expect(await worker.start(work, ...context)).toMatchObject({ id });
    expect(await worker.findStarted('k', ...context)).toMatchObject({ id });

    const settled = (cursor) =>
      until(() => worker.observe(id, cursor, ...context).then((state) => state.phase !== 'working' && state));
    const diffOf = ({ patch, branch }) => `${patch?.diff ?? box.git(hosted.bare, 'diff', base, branch)}\n`;
    let state = await settled(cursor);
    if (state.phase === 'plan_approval') {
      state = await settled(await worker.reply(id, { key: 'a', approvePlan: true }, ...context));
    }
    expect([state.phase, diffOf(state)]).toEqual(['done', expect.stringContaining('-old\n+new\n')]);

    const reply = () => worker.reply(id, { key: 'r', text: 'More' }, ...context);
    expect(diffOf(await settled(await reply()))).toContain('-old\n+newer\n');
    const sent = service.sessions[0].messages.length;
    expect((await settled(await reply())).phase).toBe('done');
    expect(service.sessions.map(({ messages }) => messages.length)).toEqual([sent]);
    await worker.stop(id, ...context);
  });
}
