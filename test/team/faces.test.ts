import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, until } from '../support/index.ts';
import { BAD_SUM, delegated, GOOD_SUM, scriptedAgent, settled } from '../support/tasks.ts';
import { startUi } from '../ui/support/browser.ts';
import { team } from './support/index.ts';

const LONG_REVIEW = `verdict: pass\n\n## Summary\n${'It does what was asked.\n'.repeat(2000)}The very end.`;

/** Gives a machine a scripted agent for each name. Its usual worker is `a`. */
function equip(box, workers, profile) {
  const entries = Object.entries(workers).map(([name, turns]) => [name, scriptedAgent(box, name, turns).provider]);
  box.profile({ worker: 'a', providers: Object.fromEntries(entries), ...profile });
}

async function dashboardOf(box, options) {
  const { origin, searchParams } = new URL((await startUi(box, options)).url);
  const headers = { authorization: `Bearer ${searchParams.get('token')}` };
  return async (path) => (await fetch(`${origin}/api${path}`, { headers })).json();
}

test('every face tells who, where and what is lacking, also on a machine without a clone', async () => {
  const { machine, remote, database } = await team();
  const [ada, bob, builder] = [await machine('ada'), await machine('bob'), await machine('bob')];
  const [repoPath, adas, bobs, page] = [ada.clone(), await ada.connect(), await bob.connect(), await dashboardOf(bob)];
  const delegate = async (worker, verifier) =>
    (await adas.call('task_delegate', { goal: `Sum by ${worker}`, repoPath, worker, verifier })).job;
  const noRunner = expect.stringContaining('No runner is connected');

  const [first, second] = [await delegate('a', 'reviewer'), await delegate('b', 'none')];
  expect(first).toMatchObject({ stranded: true, detail: noRunner, next: expect.stringContaining('No runner') });
  const listed = await bobs.call('job_list', { repoPath: remote.url });
  expect(listed.jobs[0]).toMatchObject({ id: first.id, by: 'ada', repoPath: remote.url, detail: noRunner });
  expect(listed.ledgerPath).toBe(database.url('bob').replace(/\/\/.*@/, '//'));
  expect((await page('/jobs')).groups[1].jobs[0]).toMatchObject({ lack: noRunner, by: 'ada', isTeammates: true });
  expect((await ada.cli(['digest'])).stdout).toMatch(/no runner .* dev-triangle runners/);
  expect((await ada.cli(['wait', '--repo', remote.url, '--timeout', '1'])).stderr).toEqual(noRunner);
  expect((await bobs.call('job_wait', { repoPath: remote.url })).jobs).toEqual([]);
  expect(await bobs.fail('job_wait', { repoPath: `${remote.url}x` })).toMatchObject({ code: 'invalid_path' });

  const other = GOOD_SUM.replace('Number(a)', '+a');
  const [a, b] = [GOOD_SUM, other].map((text) => [{ write: { 'sum.js': text } }]);
  equip(builder, { a, b, reviewer: [{ report: LONG_REVIEW }] });
  await builder.startRunner({ name: 'shed' });
  await settled(adas, second.id);
  const card = await settled(bobs, first.id);
  expect(card).toMatchObject({ status: 'VERIFIED', runner: 'shed', repoPath: remote.url, conflictsWith: [second.id] });
  expect(card).not.toHaveProperty('ref');
  expect(JSON.stringify(card)).not.toContain('mirrors');
  expect((await bob.cli(['diff', second.id.slice(5, 12), '--raw'])).stdout).toContain(other.trim());
  expect((await bob.cli(['logs', first.id, '--report'])).stdout).toContain('The very end.');
  expect((await page(`/jobs/${first.id}/log`)).text).toContain('round 1: worker a');
  expect((await page(`/jobs/${first.id}/files`)).files).toMatchObject([{ path: 'sum.js', oldMode: '100644' }]);
  expect((await page('/runners')).runners).toMatchObject([{ name: 'shed', member: 'bob' }]);
  const { repositories, total } = await page('/jobs');
  for (const place of [remote.url, ...repositories]) {
    expect((await page(`/jobs?repoPath=${place}`)).groups[0].count).toBe(total);
    expect((await bobs.call('job_list', { repoPath: place })).jobs).toHaveLength(2);
  }

  expect((await bobs.call('task_land', { repoPath: remote.url })).jobs).toEqual([]);
  expect((await page('/digest')).needsYou.count).toBe(0);
  await bobs.call('job_cancel', { jobId: second.id });
  const { job } = await bobs.call('task_land', { jobId: first.id });
  expect(job.people).toEqual({ delegated: 'ada', landed: 'bob' });
  expect((await ada.cli(['show', first.id])).stdout).toContain('delegated by ada, landed by bob');
  const digest = JSON.parse((await ada.cli(['digest', '--repo', repoPath, '--json'])).stdout);
  expect(digest.landed).toMatchObject([{ id: first.id, repoPath: remote.url }]);
});

test("news goes to its member's idle machine, or else to the team's channel, and once", async () => {
  const { machine, database } = await team();
  const [ada, bob, builder] = [await machine('ada'), await machine('bob'), await machine('bob')];
  const fileOf = (box) => join(box.root, 'heard');
  const notify = (box) => [process.execPath, join(PROJECT, 'test/fakes/listener.mjs'), fileOf(box), 'listens'];
  const heard = (box) =>
    existsSync(fileOf(box)) ? readFileSync(fileOf(box), 'utf8').split('\n').slice(0, -1).map(JSON.parse) : [];
  equip(builder, { a: [{ write: { 'sum.js': BAD_SUM } }] }, { notify: notify(builder) });
  ada.profile({ notify: notify(ada) });
  await builder.startRunner();

  await (await ada.connect()).call('task_delegate', {
    goal: 'Mine',
    worker: 'a',
    repoPath: ada.clone(),
    maxRepairs: 0,
  });
  await bob.cli(['delegate', 'His', '-C', bob.clone(), '--max-repairs', '0']);
  await until(() => heard(ada).length >= 2 && heard(builder).length >= 2);
  const told = (box) => heard(box).map(({ event, task }) => `${event} ${task.by}`);
  expect(told(ada)).toEqual(['needs_you ada', 'all_done ada']);
  expect(told(builder)).toEqual(['needs_you bob', 'all_done bob']);
  expect(heard(builder)[1]).toMatchObject({ message: expect.stringMatching(/^For bob: /), digest: { needsYou: [{}] } });
  expect(await database.query('SELECT id FROM dev_triangle.records WHERE is_untold')).toEqual([]);
});

test("a member's budget for the day counts their own tasks, and holds on a runner", async () => {
  const { machine } = await team();
  const [ada, bob, builder] = [await machine('ada'), await machine('bob'), await machine('bob')];
  const cost = { total_cost_usd: 1, modelUsage: { opus: { inputTokens: 900, outputTokens: 100 } } };
  const print = JSON.stringify({ type: 'result', subtype: 'success', is_error: false, ...cost });
  const { provider } = scriptedAgent(builder, 'a', [{ write: { 'sum.js': GOOD_SUM }, print }]);
  builder.profile({ worker: 'a', providers: { a: { ...provider, kind: 'claude' } } });
  ada.profile({ budget: { day: '$1' } });
  await builder.startRunner();

  expect(await delegated(await bob.connect(), bob.clone())).toMatchObject({ usage: { costUsd: 1 } });
  const [adas, repoPath] = [await ada.connect(), ada.clone()];
  expect(await delegated(adas, repoPath, { worker: 'a' })).toMatchObject({ status: 'VERIFIED' });
  const held = await delegated(adas, repoPath, { worker: 'a' });
  expect(held).toMatchObject({ reason: 'budget', detail: expect.stringContaining('with $1.00 spent') });
});
