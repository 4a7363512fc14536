import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { callingAgent, proposeVerifier, proposeWorker } from '../../src/providers/proposal.ts';
import { createRuntime } from '../../src/system/runtime.ts';
import { cautionsAbout, readyProvider } from '../../src/tasks/providers.ts';
import { installAgy } from '../fakes/install-agy.ts';
import { machine } from '../setup/machine.ts';
import { pathWithoutAgents } from '../support/host-path.ts';
import { NODE_PROJECT } from '../support/tasks.ts';

test.each([
  ['codex', undefined, 'codex codex'],
  ['claude', undefined, 'claude claude'],
  ['codex claude', undefined, 'codex claude'],
  ['codex claude', 'claude', 'claude codex'],
  ['codex claude gemini antigravity', 'claude', 'claude antigravity'],
  ['codex gemini', undefined, 'codex gemini'],
  ['codex gemini antigravity', 'gemini', 'gemini codex'],
  ['gemini antigravity', 'gemini', 'gemini antigravity'],
  ['codex! claude gemini!', 'codex', 'claude claude'],
  ['codex antigravity! claude?', 'codex', 'codex codex'],
  ['codex? claude', 'codex', 'codex claude'],
  ['antigravity', 'codex', 'antigravity antigravity'],
  ['codex copilot opencode', undefined, 'codex codex'],
  ['codex! opencode? qwen', 'codex', 'opencode opencode'],
  ['jules codex!', undefined, ''],
])('with %s (! cannot work, ? is only installed), %s gets "%s"', async (installed, orchestrator, roles) => {
  const ask = async ({ kind }) => {
    const found = installed.split(' ').find((each) => each.startsWith(kind));
    return { provider: kind, found: Boolean(found), ready: found?.endsWith('?') ? undefined : found === kind };
  };
  const worker = (await proposeWorker(orchestrator, ask)).config;
  const verifier = (await proposeVerifier({ worker, orchestrator }, ask)).config;
  expect([worker?.name, verifier?.name].join(' ').trim()).toBe(roles);
});

test("the MCP client's own name counts before the variables that it has inherited", () => {
  expect(callingAgent({ clientName: 'codex-mcp-client', env: { CLAUDECODE: '1' } })).toBe('codex');
  expect(callingAgent({ env: { CLAUDECODE: '1' } })).toBe('claude');
  expect(callingAgent({ clientName: 'an-editor', env: {} })).toBeUndefined();
});

test('with no profile, the calling agent works and another reviews, and the card names them', async () => {
  const box = machine({ codex: 'signed-in', claude: 'signed-in' }, { JULES_API_KEY: 'some-key' });
  const repoPath = box.repo(NODE_PROJECT);
  const server = await box.connect('control', { name: 'claude-code' });
  const { job } = await server.call('task_delegate', { goal: 'Do it', repoPath });
  expect(job).toMatchObject({ provider: 'claude', verifier: 'codex' });
  const { stdout } = await box.cli(['delegate', 'Do it', '--wait'], { cwd: repoPath, env: { CODEX_THREAD_ID: 'a' } });
  expect(stdout).toContain('worker codex, verifier claude');
});

test('a task that was given to agy unasked carries the notice about consumer accounts', async () => {
  const box = machine({ codex: 'signed-in' });
  installAgy(box);
  const { job } = await (await box.connect()).call('task_delegate', {
    goal: 'Do it',
    repoPath: box.repo(NODE_PROJECT),
  });
  expect(job).toMatchObject({ verifier: 'antigravity', warnings: [expect.stringContaining('consumer sign-ins')] });
});

test('with no agent, delegating says what to install, and what needs none still works', async () => {
  const box = machine({}, { JULES_API_KEY: 'some-key' });
  box.install('node', '--');
  const cwd = box.repo(NODE_PROJECT);
  const server = await box.connect();
  expect(await server.fail('task_delegate', { goal: 'Do it', repoPath: cwd })).toMatchObject({
    code: 'no_agent_found',
    error: expect.stringMatching(/npm install -g @openai\/codex.*claude-code/),
  });
  expect((await server.fail('task_verify', { repoPath: cwd })).error).toMatch(/Install Codex.*--verifier none/);
  expect((await server.call('job_list')).jobs).toEqual([]);
  expect((await box.cli(['verify', '--verifier', 'none'], { cwd })).exitCode).toBe(0);
});

test('with no profile, a key in the environment pays only where no agent has a sign-in, and the card says so', async () => {
  const box = machine({ claude: 'signed-out' }, { ANTHROPIC_API_KEY: 'kept-for-something-else', CLAUDECODE: '1' });
  const choose = (role) => readyProvider(box.runtime(), { providers: {} }, role, undefined);
  const keyed = await choose('worker');
  expect(keyed).toEqual({ name: 'claude', kind: 'claude', env: ['ANTHROPIC_API_KEY'] });
  expect(await cautionsAbout({ providers: {} }, [keyed])).toEqual([expect.stringContaining('billed')]);
  await expect(choose('verifier')).rejects.toThrow(/claude auth login.*ANTHROPIC_API_KEY.*dev-triangle setup/);
  box.agent('codex', 'signed-in');
  expect(await choose('worker')).toEqual({ name: 'codex', kind: 'codex', env: [] });
  const { profile } = await box.setup();
  expect([profile.worker, profile.verifier, profile.providers]).toEqual(['codex', 'codex', {}]);
});

test('a slow agent is asked once, and again only where its old answer would mean a refusal', async () => {
  const box = machine({ gemini: 'personal' });
  const choose = (role, worker) => readyProvider(createRuntime(box.env), { providers: {} }, role, undefined, worker);
  const codex = { name: 'codex', kind: 'codex', env: [] };
  expect([await choose('verifier', codex), await choose('verifier', codex)]).toEqual([codex, codex]);
  expect(readFileSync(join(box.root, 'gemini-probes'), 'utf8')).toHaveLength(1);
  await expect(choose('worker')).rejects.toMatchObject({
    code: 'worker_unavailable',
    message: expect.stringContaining('Not for individuals'),
  });

  box.agent('gemini', 'signed-in');
  expect((await choose('worker')).name).toBe('gemini');
  expect((await choose('verifier', codex)).name).toBe('gemini');
});

test("a sandbox's PATH has the developer's programs and none of their agents", () => {
  const box = machine({ claude: 'signed-in' });
  const path = pathWithoutAgents(join(box.root, 'links'), [box.bin, box.bin].join(delimiter));
  const found = (name) => which.sync(name, { path, nothrow: true }) !== null;
  expect([found('git'), found('claude')]).toEqual([true, false]);
});
