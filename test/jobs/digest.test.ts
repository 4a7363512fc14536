import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { renderDigest } from '../../src/cli/jobs/digest.ts';
import { screenOf } from '../../src/cli/screen.ts';
import { readNews } from '../../src/jobs/digest/news.ts';
import { idShortener, resolveId } from '../../src/jobs/resolve-id.ts';
import { sandbox } from '../support/index.ts';
import { taskRecord } from '../support/records.ts';
import { BAD_SUM, controlPlane, delegated, GOOD_SUM } from '../support/tasks.ts';

const TREE = 'abcdef0123'.repeat(4);
const passed = { outcome: 'passed', tree: TREE, commands: [], risks: [] };
const risks = ['checks_weakened', 'secret_in_patch'].map((kind) => ({ kind, detail: 'A test is gone.' }));

const STATES = {
  landed: { status: 'LANDED', landing: { mode: 'merge', acceptedRisks: [], commit: '1234567890'.repeat(4) } },
  verified: { status: 'VERIFIED' },
  risky: { status: 'NEEDS_REVIEW', reason: 'checks_weakened', evidence: { ...passed, risks } },
  asking: { status: 'NEEDS_INPUT', reason: 'question', detail: 'Which port?', evidence: undefined },
  failed: { status: 'FAILED', reason: 'worker_failed', detail: 'It crashed.' },
};

/** Stores a task for each of these states, which cost 25 cents each, and returns their ids. */
async function stored(box, states, fields = {}) {
  const ids = [];
  for (const state of states) {
    const record = taskRecord(`task-${crypto.randomUUID().slice(-10)}`, {
      ...{ title: `A ${state} task`, branch: 'main', worker: { name: 'codex', kind: 'codex', env: [] } },
      change: { base: TREE, commit: TREE, tree: TREE, files: 1, insertions: 1, deletions: 0, paths: ['a.js'] },
      evidence: passed,
      ...STATES[state],
      ...fields,
    });
    Object.assign(record.attempts[0].rounds[0], { usage: { inputTokens: 1000, costUsd: 0.25 }, asked: '0a1b2c3d' });
    ids.push((await box.runtime().store.create(record)).record.id);
  }
  return ids;
}

const times = (count, ...states) => Array.from({ length: count }, () => states).flat();
const digest = async (box, ...flags) => JSON.parse((await box.cli(['digest', '--json', ...flags])).stdout);
const idsOf = (entries) => entries.map(({ id }) => id);

test('the page says what needs you, and its commands work as they stand', async () => {
  const work = [{ write: { 'sum.js': GOOD_SUM } }, { write: { 'sum.js': BAD_SUM } }];
  const { box, server, repo } = await controlPlane(sandbox(), { work });
  expect((await box.cli(['digest'])).stdout).toBe('Nothing new has landed · Nothing needs you');
  const good = await delegated(server, repo, { goal: 'Good one' });
  const bad = await delegated(server, repo, { goal: 'Bad one', maxRepairs: 0 });
  await delegated(server, repo, { goal: 'Later one', after: [bad.id] });

  const { stdout } = await box.cli(['digest']);
  expect(stdout).toMatch(new RegExp(`^checks_failed +Bad one +dev-triangle retry ${bad.id.slice(5, 9)}\\w*$`, 'm'));
  expect(stdout).toMatch(new RegExp(`^held up +Later one +dev-triangle show ${bad.id.slice(5, 9)}\\w*$`, 'm'));
  const [, landing] = /^verified +Good one +dev-triangle (land \w+ --tree \w{10})$/m.exec(stdout);
  expect((await box.cli(landing.split(' '))).exitCode).toBe(0);
  const commit = box.git(repo, 'rev-parse', 'HEAD');
  expect((await digest(box)).landed).toMatchObject([{ id: good.id, commit }]);
});

test('what ended is shown once, what waits stays, and --again brings the page back', async () => {
  const box = sandbox();
  const [landed, verified, failed] = await stored(box, ['landed', 'verified', 'failed']);
  const first = await digest(box);
  expect([idsOf(first.landed), idsOf(first.needsYou), first.usage.costUsd]).toEqual([
    [landed],
    [verified, failed],
    0.75,
  ]);

  await box.runtime().store.update(landed, () => ({ notes: [{ text: 'Later' }] }));
  const second = await digest(box);
  expect([second.landed, idsOf(second.needsYou)]).toEqual([[], [verified]]);
  expect(await digest(box, '--again')).toEqual(first);

  const [later] = await stored(box, ['landed']);
  expect(idsOf((await digest(box, '--since', '1h')).landed)).toEqual([landed, later]);
  expect(idsOf((await digest(box)).landed)).toEqual([later]);
  writeFileSync(join(box.home, 'digest.json'), '{');
  expect(idsOf((await digest(box)).landed)).toEqual([landed, later]);
});

test('a look at one repository leaves the news of the others, and a mistyped one is an error', async () => {
  const box = sandbox();
  const repoPath = box.repo({ 'a.js': '' });
  const [[here], [there]] = [await stored(box, ['landed'], { repoPath }), await stored(box, ['landed'])];
  expect(idsOf((await digest(box, '--repo', repoPath)).landed)).toEqual([here]);
  expect(idsOf((await digest(box)).landed)).toEqual([there]);
  expect((await digest(box, '--repo', 'nowhere')).code).toBe('invalid_path');
});

test('a task that ends while the page is printed is on the next one', async () => {
  const box = sandbox();
  await stored(box, ['landed']);
  const { markSeen } = await readNews(box.runtime());
  const meanwhile = await stored(box, ['landed']);
  await markSeen();
  expect(idsOf((await readNews(box.runtime())).digest.landed)).toEqual(meanwhile);
});

test('twenty tasks fit a window of 80 by 24, with whole commands and no control character', async () => {
  const box = sandbox();
  await stored(box, times(4, ...Object.keys(STATES)), { title: '日本語\x1b[2J\n'.repeat(12) });
  const runtime = box.runtime();
  const screen = screenOf({ isTTY: true, columns: 80 }, { NO_COLOR: '1' });
  const ids = (await runtime.store.list()).map(({ id }) => id);
  const page = renderDigest(screen, (await readNews(runtime)).digest, await idShortener(runtime.store, ids));
  const lines = page.split('\n');
  expect(lines.length).toBeLessThan(24);
  expect(lines.filter((line) => stringWidth(line) > 80 || /\p{Cc}/u.test(line))).toEqual([]);
  expect(lines.filter((line) => /^checks_weakened .* dev-triangle show \w+$/.test(line))).toHaveLength(4);
  expect(lines[0]).toBe('Landed  4 tasks · 4,000 tokens · $1.00');
  expect(
    lines.filter((line) => / dev-triangle (land \w+ --tree abcdef0123|show \w+|retry \w+|reply .*)$/.test(line)),
  ).toHaveLength(16);
});

test('a short id names one task, however alike the ids are', async () => {
  const { store } = sandbox().runtime();
  const ids = ['task-aaaaaa1111', 'task-aaaaaa2222', 'task-bbbbbbbbbb'];
  for (const id of ids) await store.create(taskRecord(id));
  const short = ids.map(await idShortener(store, ids));
  expect(short).toEqual(['aaaaaa1', 'aaaaaa2', 'bbbb']);
  expect(await Promise.all(short.map((id) => resolveId(store, id)))).toEqual(ids);
});

test('job_wait gives twenty tasks a line each that is enough to act on, and a few their cards', async () => {
  const box = sandbox();
  const jobIds = await stored(box, ['verified', 'risky', 'asking', 'failed', ...times(16, 'landed')]);
  const server = await box.connect();
  const { jobs, usage } = await server.call('job_wait', { jobIds });
  expect([idsOf(jobs), usage.costUsd]).toEqual([jobIds, 5]);
  expect(jobs.slice(0, 5)).toMatchObject([
    { status: 'VERIFIED', title: 'A verified task', next: 'task_land with tree "abcdef0123"' },
    {
      risks: ['checks_weakened', 'secret_in_patch'],
      next: expect.stringContaining('"abcdef0123" if the user accepts'),
    },
    { reason: 'question', detail: 'Which port?', next: 'task_reply with a message and asked "0a1b2c3d"' },
    { status: 'FAILED', reason: 'worker_failed', detail: 'It crashed.' },
    { status: 'LANDED', commit: '1234567890' },
  ]);
  expect((await server.call('job_wait', { jobIds: jobIds.slice(0, 5) })).jobs[0].diff.tree).toBe(TREE);
});

test.each(Object.keys(STATES))('twenty %s tasks take at most 4,000 characters, whatever they say', async (state) => {
  const box = sandbox();
  const text = '"\\🎉\u0001'.repeat(200);
  const jobIds = await stored(box, times(20, state), { title: text, detail: text });
  const { content, structuredContent } = await (await box.connect()).raw('job_wait', { jobIds });
  expect(content[0].text.length).toBeLessThanOrEqual(4000);
  expect(structuredContent.jobs).toMatchObject(jobIds.map((id) => ({ id, status: STATES[state].status })));
  const next = { verified: 'task_land with tree "abcdef0123"', asking: 'See job_get.' }[state] ?? expect.any(String);
  expect(structuredContent.jobs[19].next).toEqual(next);
});
