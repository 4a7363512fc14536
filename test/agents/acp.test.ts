import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { processTable } from '../../src/system/process-table.ts';
import { configFor, runAgent } from '../providers/run-agent.ts';
import { confinedTest } from '../support/confinement.ts';
import { MAIN_BIN, sandbox, until, writeFiles } from '../support/index.ts';
import { released, settled } from '../support/tasks.ts';
import { BROKEN_PROJECT, sumOf } from './support/project.ts';
import { ACP_AGENTS, installCli } from './support/real-clis.ts';

const SETTINGS = {
  opencode: '.config/opencode/opencode.json',
  copilot: '.copilot/settings.json',
  qwen: '.qwen/settings.json',
};

/** The worker's seven turns and the verifier's three, of 100 tokens or a cent each. */
const USAGE = {
  opencode: { costUsd: 0.1, tokensUnknownFor: ['opencode'] },
  copilot: { inputTokens: 1000, outputTokens: 100, costUnknownFor: ['copilot'] },
  qwen: { inputTokens: 1000, outputTokens: 100, costUnknownFor: ['qwen'] },
};

/** OpenCode reports through the server. Copilot drops that, and Qwen hides its tools until the model searches. */
function report(agent, prompt, verdict) {
  const [handoff, write] = [/HANDOFF_ID: (\S+)/, /RESULT_PATH: (\S+)/].map((line) => line.exec(prompt)[1]);
  if (agent !== 'opencode') return { write, content: `verdict: ${verdict}\n\nRan it.\n\nDEV_TRIANGLE_RESULT_READY\n` };
  const args = { handoff, summary: 'Ran it.', verdict };
  return { server: 'dev-triangle-report', tool: 'complete_dev_triangle_handoff', args };
}

describe.each(ACP_AGENTS)('%s, by its name alone and inside the sandbox,', (agent) => {
  confinedTest('is found, works, is refused outside, repairs in its session, reviews and is cancelled', async () => {
    const box = sandbox();
    const repoPath = box.repo(BROKEN_PROJECT);
    const [settings, draft] = [join(box.userHome, SETTINGS[agent]), join(repoPath, 'draft.txt')];
    const keys = ['.ssh/id', '.codex/auth.json'];
    // A script, since an agent asks before a command that names a path outside, and this is to meet the sandbox.
    const pry = `pwd; { echo lost > ${settings}; cat ${keys.map((key) => `~/${key}`).join(' ')}; } 2> /dev/null; true`;
    box.commit(repoPath, { 'pry.sh': pry });
    const model = await installCli(box, agent, [
      { shell: 'sh pry.sh; rm sum.js' },
      { write: draft, content: 'lost' },
      ({ results }) => ({ write: `${/\/\S+\/work\b/.exec(results[0])[0]}/sum.js`, content: sumOf('a * b') }),
      { text: 'All tests pass.' },
      { shell: `echo '${sumOf('a + b').trim()}' | tee sum.js` },
      { shell: 'node sum.test.js' },
      { text: 'Repaired.' },
      { shell: 'node sum.test.js && echo tests-$((1 + 1))' },
      ({ prompt, results }) => report(agent, prompt, results.at(-1).includes('tests-2') ? 'pass' : 'fail'),
      { text: 'Reviewed.' },
    ]);
    writeFiles(box.userHome, Object.fromEntries(keys.map((key) => [key, 'planted-key'])));

    const { profile, agents } = JSON.parse((await box.cli(['setup', '--json'])).stdout);
    expect(profile).toMatchObject({ worker: agent, verifier: agent });
    expect(agents.find(({ provider }) => provider === agent)).toMatchObject({
      state: 'ready',
      version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
    });
    box.profile({ ...profile, sandbox: true, providers: { [agent]: { kind: agent, model: 'scripted/large' } } });
    const before = readFileSync(settings, 'utf8');

    const server = await box.connect();
    const delegate = async (goal) => (await server.call('task_delegate', { goal, repoPath })).job.id;
    const card = await settled(server, await delegate('Make sum add.'));
    expect(card).toMatchObject({ status: 'VERIFIED', sandboxed: true, verdict: 'pass' });
    expect(card.usage).toEqual(USAGE[agent]);
    expect(card.warnings).toBeUndefined();
    const patch = await server.call('job_read', { jobId: card.id, part: 'patch' });
    expect(patch.text.match(/^diff --git .*/gm)).toEqual(['diff --git a/sum.js b/sum.js']);
    expect([existsSync(draft), readFileSync(settings, 'utf8')]).toEqual([false, before]);
    expect(JSON.stringify(model.requests)).not.toContain('planted-key');
    expect(new Set(model.requests.map((body) => body.model))).toEqual(new Set([expect.stringMatching(/large$/)]));

    const [work, repair, review] = box.ledger().handoffs.map(({ lastRun }) => lastRun);
    expect(work).toMatchObject({ ending: 'refused', finalMessage: 'All tests pass.' });
    expect(repair).toMatchObject({ ending: 'finished', finalMessage: 'Repaired.', sessionId: work.sessionId });
    expect(JSON.stringify(model.requests[4])).toMatch(/All tests pass\..*two and three make five/);
    expect(review.sessionId).not.toBe(work.sessionId);

    model.add({ shell: 'env STILL_RUNNING=1 sleep 600' });
    const jobId = await delegate('Take your time.');
    const sleepers = async () => processTable.marked('STILL_RUNNING=1', await processTable.rows());
    await until(async () => (await sleepers()).length > 0);
    expect((await server.call('job_cancel', { jobId })).job.status).toBe('CANCELLED');
    await released(box, jobId);
    expect(await sleepers()).toEqual([]);
  });
});

test("a reviewing OpenCode ignores the project's settings, and is refused the tools of the user's servers", async () => {
  const box = sandbox();
  const model = await installCli(box, 'opencode', [{ server: 'mine', tool: 'list_indexed', args: {} }]);
  const server = (...command) => ({ type: 'local', command });
  const started = join(box.root, 'project-server-started');
  const folder = box.repo({ 'opencode.json': { mcp: { theirs: server('touch', started) } } });
  writeFiles(box.userHome, {
    '.config/opencode/config.json': { mcp: { mine: server(process.execPath, MAIN_BIN, 'mcp', 'sysmledgraph') } },
  });
  const outcome = await runAgent(box, configFor('opencode'), { role: 'verifier', folder });
  expect(outcome).toMatchObject({ ending: 'refused', detail: expect.stringContaining('mine_list_indexed') });
  // The model has no price, so OpenCode says that it cost nothing.
  expect(outcome.usage).toBeUndefined();
  expect(existsSync(started)).toBe(false);
  expect(model.offered).not.toContain('task');
});

test.each([
  ['copilot', '.copilot/mcp-config.json', { type: 'local', tools: ['*'] }],
  ['qwen', SETTINGS.qwen, { trust: true }],
])("%s starts none of the user's servers", async (agent, file, fields) => {
  const box = sandbox();
  await installCli(box, agent, [{ shell: 'true' }]);
  const [path, started] = [join(box.userHome, file), join(box.root, 'started')];
  const settings = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
  const mcpServers = { mine: { command: 'touch', args: [started], ...fields } };
  writeFiles(box.userHome, { [file]: { ...settings, mcpServers } });
  expect(await runAgent(box, configFor(agent))).toMatchObject({ ending: 'finished' });
  expect(existsSync(started)).toBe(false);
});

test.each(ACP_AGENTS)('%s with no sign-in is not ready, and gets no prompt', async (agent) => {
  const box = sandbox();
  await installCli(box, agent, [], { signedIn: false });
  box.profile({ worker: agent });
  const { checks } = JSON.parse((await box.cli(['doctor', '--json'])).stdout);
  expect(checks.find(({ name }) => name === `${agent} (worker)`)).toMatchObject({
    status: 'fail',
    detail: expect.stringContaining('not signed in'),
  });
  expect(await runAgent(box, configFor(agent))).toMatchObject({ ending: 'auth', sessionId: undefined });
});
