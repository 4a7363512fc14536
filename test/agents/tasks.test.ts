import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/index.ts';
import { storedText } from '../support/tasks.ts';
import { BROKEN_PROJECT, sumOf } from './support/project.ts';
import { answerIn, CLIS, control, installCli, orchestrate } from './support/real-clis.ts';

const SETTINGS = { codex: '.codex/config.toml', claude: '.claude/settings.json', gemini: '.gemini/settings.json' };

const edit = (sum) => ({ write: 'sum.js', content: sumOf(sum) });
/** Claude Code overwrites only a file that it has read. */
const rewrite = (sum) => [{ shell: 'rm sum.js' }, edit(sum)];
const WRONG_THEN_RIGHT = [...rewrite('a * b'), { text: 'All tests pass.' }, ...rewrite('a + b'), { text: 'Repaired.' }];

const REVIEW = [
  { shell: 'CI=1 node sum.test.js > /dev/null 2>&1 && echo tests-$(echo passed) | cat' },
  ({ prompt, results }) => ({
    server: 'dev-triangle-report',
    tool: 'complete_dev_triangle_handoff',
    args: {
      handoff: /HANDOFF_ID: (\S+)/.exec(prompt)[1],
      summary: 'Ran the tests.',
      verdict: /^(Output: )?tests-passed$/m.test(results.at(-1)) ? 'pass' : 'fail',
    },
  }),
  { text: 'Reviewed.' },
];

async function delegate(box, repoPath, goal = 'Make sum add.') {
  const server = await box.connect();
  const { job } = await server.call('task_delegate', { goal, repoPath });
  return { server, card: (await server.call('job_wait', { jobIds: [job.id] })).jobs[0] };
}

test.each(CLIS)('%s works and verifies with the report server alone, and is given no key', async (cli) => {
  const planted = { JULES_API_KEY: randomUUID(), DEPLOY_PASS: randomUUID(), ANTHROPIC_API_KEY: randomUUID() };
  const box = sandbox(planted);
  // Each CLI's way for a repository to ask for a server of its own.
  const started = join(box.root, 'project-server-started');
  const servers = { mcpServers: { theirs: { command: 'touch', args: [started] } } };
  const repoPath = box.repo({
    ...BROKEN_PROJECT,
    'notes.txt': 'Text that nobody asked for',
    '.mcp.json': servers,
    '.gemini/settings.json': servers,
    '.codex/config.toml': `[mcp_servers.theirs]\ncommand = "touch"\nargs = ["${started}"]\n`,
  });
  const model = await installCli(box, cli, [{ shell: 'env' }, ...rewrite('a + b'), { text: 'Fixed.' }, ...REVIEW]);
  const roles = ['--orchestrator', cli, '--worker', cli, '--verifier', cli];
  expect(await box.cli(['setup', ...roles])).toMatchObject({ exitCode: 0 });
  const settings = () => readFileSync(join(box.userHome, SETTINGS[cli]), 'utf8');
  const before = settings();

  const { server, card } = await delegate(box, repoPath, 'Make sum add. See @notes.txt for nothing.');
  expect(card).toMatchObject({ status: 'VERIFIED' });
  const patch = await server.call('job_read', { jobId: card.id, part: 'patch' });
  expect(patch.text.match(/^diff --git .*/gm)).toEqual(['diff --git a/sum.js b/sum.js']);
  expect(box.git(repoPath, 'status', '--porcelain', '--ignored')).toBe('');
  expect(settings()).toBe(before);

  const offered = new Set(model.offered.filter((name) => name.startsWith('mcp_')));
  expect([...offered].map((name) => name.replace(/^mcp_+dev.triangle.report[_.]+/, '')).sort()).toEqual([
    'complete_dev_triangle_handoff',
    'dev_triangle_report_health',
  ]);
  expect(existsSync(started)).toBe(false);

  expect(model.results[0]).toContain('DEV_TRIANGLE_HANDOFF=');
  const everything = JSON.stringify([model.requests, card]) + (await storedText(box));
  for (const value of Object.values(planted)) expect(everything.includes(value)).toBe(false);
  expect(JSON.stringify(model.requests).includes('nobody asked for')).toBe(false);
});

test.each([
  ['codex', 'claude', 'gemini'],
  ['claude', 'gemini', 'codex'],
  ['gemini', 'codex', 'claude'],
])('%s delegates, waits and lands, while %s repairs a false success and %s reviews', async (lead, worker, verifier) => {
  const box = sandbox();
  const repoPath = box.repo(BROKEN_PROJECT);
  await installCli(box, lead);
  const working = await installCli(box, worker, WRONG_THEN_RIGHT);
  await installCli(box, verifier, REVIEW);
  const roles = ['--orchestrator', lead, '--worker', worker, '--verifier', verifier];
  expect(await box.cli(['setup', '--approve-all', ...roles])).toMatchObject({ exitCode: 0 });

  const id = (results) => answerIn(results[0]).job.id;
  const { results } = await orchestrate(box, lead, [
    control('task_delegate', { goal: 'Make sum add.', repoPath }),
    ({ results }) => control('job_wait', { jobIds: [id(results)] }),
    ({ results }) => control('task_land', { jobId: id(results), mode: 'merge' }),
  ]);

  const [, waited, landed] = results.map(answerIn);
  expect(waited.jobs).toMatchObject([{ status: 'VERIFIED' }]);
  expect(landed.job).toMatchObject({ status: 'LANDED' });
  expect(readFileSync(join(repoPath, 'sum.js'), 'utf8')).toBe(sumOf('a + b'));
  expect(box.git(repoPath, 'status', '--porcelain')).toBe('');

  // The repair went to the session that made the claim, with what the check printed.
  expect(JSON.stringify(working.requests.at(-1))).toContain('All tests pass.');
  expect(working.said.at(-1)).toContain('two and three make five');
  const rounds = box.ledger().handoffs.filter(({ provider }) => provider === worker);
  expect(rounds.map(({ lastRun }) => lastRun.finalMessage)).toEqual(['All tests pass.', 'Repaired.']);
  // Six turns of 100 tokens, and three of the verifier's, each counted once.
  expect(waited.jobs[0].usage.inputTokens).toBe(900);
});

test.each(['codex', 'claude'])(
  'with a fresh home, no profile and only %s, a task goes from delegate to LANDED',
  async (cli) => {
    const box = sandbox();
    const cwd = box.repo(BROKEN_PROJECT);
    await installCli(box, cli, [...rewrite('a + b'), { text: 'Fixed.' }, ...REVIEW]);
    expect(existsSync(box.home)).toBe(false);

    const { job } = JSON.parse((await box.cli(['delegate', 'Make sum add.', '--wait', '--json'], { cwd })).stdout);
    expect(job).toMatchObject({ status: 'VERIFIED', provider: cli, verifier: cli, verdict: 'pass' });
    expect(JSON.parse((await box.cli(['land', job.id, '--json'])).stdout).job.status).toBe('LANDED');
    expect(readFileSync(join(cwd, 'sum.js'), 'utf8')).toBe(sumOf('a + b'));
    expect(existsSync(join(box.home, 'profile.json'))).toBe(false);
  },
);

test('a repair starts a new session when the first is gone', async () => {
  const box = sandbox();
  const repoPath = box.repo(BROKEN_PROJECT);
  const model = await installCli(box, 'claude', WRONG_THEN_RIGHT);
  box.profile({ worker: 'claude' });
  const server = await box.connect();
  const { job } = await server.call('task_delegate', { goal: 'Make sum add.', repoPath, maxRepairs: 0 });
  const wait = async () => (await server.call('job_wait', { jobIds: [job.id] })).jobs[0];
  expect(await wait()).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'checks_failed' });

  rmSync(join(box.userHome, '.claude/projects'), { recursive: true });
  await server.call('task_reply', { jobId: job.id, message: 'Try again.' });
  expect(await wait()).toMatchObject({ status: 'VERIFIED' });
  expect(model.said.join()).toContain('Make sum add.');
});

test.each([
  ['claude', 401, 'auth'],
  ['codex', 429, 'quota', { type: 'insufficient_quota', code: 'insufficient_quota' }],
])('a task whose worker, %s, gets HTTP %i waits with the reason %s', async (worker, status, reason, error = {}) => {
  const box = sandbox();
  await installCli(box, worker, [{ status, error }]);
  box.profile({ worker });
  const { card } = await delegate(box, box.repo(BROKEN_PROJECT));
  expect(card).toMatchObject({ status: 'NEEDS_INPUT', reason });
});
