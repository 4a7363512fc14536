import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadLocalAgent } from '../../../src/providers/registry.ts';
import { installAcpAgent } from '../../fakes/install-acp.ts';
import { isRunning, killSupervisor, sandbox, until } from '../../support/index.ts';
import { BAD_SUM, GOOD_SUM, NODE_PROJECT, PASS, settled } from '../../support/tasks.ts';
import { configFor, runAgent } from '../run-agent.ts';

const DONE = [{ say: 'Done.' }];
const RESUMES = { loadSession: true, sessionCapabilities: { resume: {} } };
const TOOL = { update: { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'Look' } };
const spent = (cost, more = {}) => ({
  update: { sessionUpdate: 'usage_update', used: 900, size: 1000, cost, ...more },
});
const usd = (amount) => spent({ amount, currency: 'USD' });

function given(script, fields = {}) {
  const box = sandbox();
  const agent = installAcpAgent(box, { turns: [DONE], ...script });
  const config = configFor('acp', { ...agent.provider, ...fields });
  const detect = async () => (await loadLocalAgent('acp')).detect(config, box.runtime());
  return { box, agent, detect, run: (options) => runAgent(box, config, options) };
}

test('a task is repaired in its session and reviewed by file, through two dead supervisors, and costs what was said', async () => {
  const box = sandbox();
  const worker = installAcpAgent(box, {
    abilities: RESUMES,
    turns: [
      [{ hold: 'first' }, { ask: { kind: 'execute' }, write: { 'sum.js': BAD_SUM } }, usd(0.25), ...DONE],
      [{ hold: 'second' }, { write: { 'sum.js': GOOD_SUM } }, usd(0.75), ...DONE],
    ],
  });
  const verifier = installAcpAgent(box, { turns: [[PASS, usd(0.125), ...DONE]] }, 'other-agent');
  box.profile({ worker: 'a', verifier: 'b', providers: { a: worker.provider, b: verifier.provider } });
  const server = await box.connect();
  const { job } = await server.call('task_delegate', { goal: 'Strings', repoPath: box.repo(NODE_PROJECT) });

  // With no supervisor alive, its request is answered and its turn ends.
  await until(() => worker.received('hold').length === 1);
  const [pid] = worker.pids();
  await killSupervisor(box, job.id);
  worker.release('first');
  await until(async () => !(await isRunning(pid)));
  await server.call('job_get', { jobId: job.id });

  await until(() => worker.received('hold').length === 2);
  await killSupervisor(box, job.id);
  await server.call('job_get', { jobId: job.id });
  worker.release('second');

  const card = await settled(server, job.id);
  expect(card).toMatchObject({ status: 'VERIFIED', verdict: 'pass', usage: { costUsd: 0.875 } });
  expect(card.usage.inputTokens).toBeUndefined();
  expect(worker.calls()).toEqual(['new', 'prompt', 'resume', 'prompt']);
  expect(worker.received('answer')).toEqual(['the-allow_once']);
  // Each turn has a ticket of its own, so the server is named again.
  const tickets = ['session/new', 'session/resume'].map(
    (method) => worker.received(method)[0].mcpServers[0].env.find(({ name }) => name === 'DEV_TRIANGLE_HANDOFF').value,
  );
  expect(tickets).toEqual(worker.prompts().map((prompt) => /HANDOFF_ID: (\S+)/.exec(prompt)[1]));
});

test.each([false, true])('a cancel reaches the agent, which then ends (deaf to it: %s)', async (deaf) => {
  const box = sandbox();
  const agent = installAcpAgent(box, { deaf, turns: [[{ write: { 'sum.js': GOOD_SUM }, hold: 'never' }]] });
  box.profile({ worker: 'a', providers: { a: agent.provider } });
  const server = await box.connect();
  const { job } = await server.call('task_delegate', { goal: 'Strings', repoPath: box.repo(NODE_PROJECT) });
  await until(() => agent.received('hold').length === 1);
  const [pid] = agent.pids();
  expect(await isRunning(pid)).toBe(true);
  if (deaf) await killSupervisor(box, job.id);
  expect((await server.call('job_cancel', { jobId: job.id })).job.status).toBe('CANCELLED');
  await until(async () => !(await isRunning(pid)));
  expect(agent.calls()).toEqual(['new', 'prompt', 'cancel']);
});

test.each([
  ['loads', { abilities: { loadSession: true } }, ['load'], true],
  [
    'fails to resume',
    { abilities: RESUMES, errors: { 'session/resume': { message: 'No' } } },
    ['resume', 'load'],
    true,
  ],
  ['keeps no sessions', {}, ['new'], false],
])('an agent that %s goes on, and its history is not taken for its answer', async (_what, script, calls, isSame) => {
  const { agent, run } = given({ ...script, turns: [DONE, [TOOL]] });
  const { sessionId } = await run();
  const again = await run({ resumeSession: sessionId });
  expect(agent.calls()).toEqual(['new', 'prompt', ...calls, 'prompt']);
  expect(again).toMatchObject({ ending: 'finished', finalMessage: undefined });
  expect(again.sessionId === sessionId).toBe(isSame);
});

test('nothing is answered with "always", and an agent that stops at a refusal is told to go on', async () => {
  const outside = { title: 'Edit', kind: 'edit', locations: [{ path: '/etc/hosts' }] };
  const { agent, run } = given({
    turns: [
      [{ ask: { kind: 'execute' }, options: ['allow_always', 'reject_once'] }],
      [{ ask: outside, options: ['allow_once', 'reject_always'], answer: { stopReason: 'cancelled' } }],
      [{ ask: outside }, TOOL, ...DONE],
    ],
  });
  const outcome = await run();
  expect(agent.received('answer')).toEqual(['the-reject_once', 'cancelled', 'the-reject_once']);
  expect(agent.prompts()).toHaveLength(3);
  expect(agent.prompts()[2]).toContain('/etc/hosts is outside the work folder');
  expect(outcome).toMatchObject({ ending: 'refused', finalMessage: 'Done.' });
  expect(outcome.detail).toContain('Edit (/etc/hosts is outside');
});

test.each([
  ['is announced late', [{ ask: { toolCallId: 'a', kind: 'fetch' } }, TOOL, { say: 'May I not?' }]],
  ['has another beside it', [{ ask: { kind: 'fetch' } }, TOOL]],
])('an agent that stops at a refused call which %s is told to go on too', async (_what, turn) => {
  expect(await given({ turns: [turn, DONE] }).run()).toMatchObject({ ending: 'refused', finalMessage: 'Done.' });
});

const RESET = { '_claude/rateLimit': { status: 'rejected', resetsAt: 2_000_000_000 } };

test.each([
  ['an empty turn', [usd(0)], { ending: 'failed', detail: expect.stringContaining('empty'), usage: undefined }],
  ['a cut answer', [...DONE, { answer: { stopReason: 'max_tokens' } }], { ending: 'failed', finalMessage: 'Done.' }],
  [
    'an error as its message',
    [{ say: 'Info: Retrying...' }, { say: 'Error: 429 Too many requests' }],
    { ending: 'quota', finalMessage: undefined },
  ],
  ['a message about an error', [{ say: 'I fixed the Type' }, { say: 'Error: 401 is gone.' }], { ending: 'finished' }],
  ['a limit in the data', [{ error: { message: 'No', data: { info: 'usageLimitExceeded' } } }], { ending: 'quota' }],
  [
    'a limit with its reset',
    [spent(null, { _meta: RESET }), { error: { message: 'No', data: { errorKind: 'rate_limit' } } }],
    { ending: 'quota', limit: { resetsAt: '2033-05-18T03:33:20.000Z' } },
  ],
  [
    'figures that are no spend in dollars, and a stray line',
    [
      spent({ amount: 3, currency: 'credits' }),
      { print: 'Update now!' },
      ...DONE,
      { answer: { usage: { inputTokens: 5, outputTokens: 1 } } },
    ],
    { ending: 'finished', usage: undefined },
  ],
])('%s', async (_what, turn, outcome) => {
  expect(await given({ turns: [turn] }).run()).toMatchObject(outcome);
});

test('the log has what a tool printed, and no secret that came in pieces', async () => {
  const [start, end] = ['ghp_a1B2c3D4e5F6g7', 'H8i9J0k1L2m3N4o5P6q7R8'];
  const finished = { sessionUpdate: 'tool_call_update', toolCallId: 'a', status: 'failed', rawOutput: 'No such file' };
  const { logPath } = await given({
    turns: [[TOOL, { update: finished }, { say: `Use ${start}` }, { say: end }]],
  }).run();
  expect(readFileSync(logPath, 'utf8')).toMatch(/"Look".*No such file.*\n.*"Use \[REDACTED\]"/);
});

test("the profile's model is chosen, and no other stands in for it", async () => {
  const chosen = given({ models: ['small', 'large'] }, { model: 'large' });
  await chosen.run();
  expect(chosen.agent.received('session/set_config_option')).toMatchObject([{ configId: 'llm', value: 'large' }]);

  const missing = given({ models: ['small'] }, { model: 'large' });
  expect(await missing.run()).toMatchObject({ ending: 'failed', detail: expect.stringContaining('only small') });
  expect(missing.agent.prompts()).toEqual([]);
  expect((await given({}, { model: 'large' }).detect()).problem).toContain('no choice of model');
});

test('detection leaves no session behind, and names a program that speaks another protocol or none', async () => {
  const tidy = given({ abilities: { sessionCapabilities: { delete: {} } } });
  expect(await tidy.detect()).toMatchObject({ ready: true, version: '1.2.3' });
  expect(tidy.agent.calls()).toEqual(['new', 'delete']);
  expect((await given({ version: 2 }).detect()).problem).toContain('version 2 of ACP');
  const other = given({}, { command: ['git', '--acp'] });
  expect(await other.detect()).toMatchObject({ ready: false, problem: expect.stringMatching(/no ACP session.*--acp/) });
});
