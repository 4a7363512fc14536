import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, until, writeFiles } from '../support/index.ts';
import { FORCED, taskRecord as task } from '../support/records.ts';
import {
  BAD_SUM,
  controlPlane,
  delegated,
  GOOD_SUM,
  NODE_PROJECT,
  scriptedAgent,
  settled,
  suiteFile,
} from '../support/tasks.ts';
import { useBrowser, violations } from './support/page.ts';
import { goTo } from './support/views.ts';

const open = useBrowser();
const eventually = (read) => expect.poll(read, { timeout: 60_000 });
const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';
const adding = (name) => ({ when: `Add ${name}`, write: { [`${name}.txt`]: `${name}\n` } });
const titlesIn = (region) => eventually(() => region.locator('.row .title').allTextContents());

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

test('many land at once by keyboard, each as it was shown, and one is undone', async () => {
  const box = sandbox();
  const gate = join(box.root, 'gate');
  // The suite holds a landing, which is the first tree with two of the changes, until the test has seen the queue.
  const wait = `const { existsSync: has } = require('node:fs');
    const timer = setInterval(() => (has('a.txt') && has('b.txt') && !has(${JSON.stringify(gate)})) || clearInterval(timer), 20);`;
  const { repo, server } = await controlPlane(box, {
    files: { ...NODE_PROJECT, 'wait.js': wait, '.dev-triangle/verify.json': suiteFile(['node wait.js']) },
    work: [
      { when: 'Once more', write: { 'unseen.txt': '' } },
      { when: 'Add risk', write: { 'key.md': `gh${'p_'}${'a1B2c3D4e5F6'.repeat(3)}` } },
      ...['a', 'b', 'c'].map(adding),
    ],
  });
  const cards = {};
  for (const name of ['risk', 'c', 'b', 'a']) cards[name] = await delegated(server, repo, { goal: `Add ${name}` });
  const { page, sees, region, click } = await open(box);
  await titlesIn(region('Needs you')).toEqual(['Add a', 'Add b', 'Add c', 'Add risk']);
  await sees('Secret in patch', region('Needs you'));
  await sees('Land 3 verified…');
  await press(page, 'j', 'x', 'j', 'x', 'j', 'x', 'j', 'x');
  await sees('Land 3 selected…');

  await server.call('task_reply', { jobId: cards.c.id, message: 'Once more' });
  await sees('Replaced since you selected it', region('Needs you'));
  await press(page, 'l');
  const dialog = page.getByRole('dialog');
  await sees('It has changed since you chose it', dialog.getByRole('listitem').filter({ hasText: 'Add c' }));
  await sees(cards.a.diff.tree.slice(0, 10), dialog);
  await sees('Land 2 changes', dialog);
  expect(await violations(page)).toEqual([]);
  await press(page, 'Control+Enter');
  await eventually(() => region('Merge queue').locator('.gist').allTextContents()).toEqual([
    '1 of 2, for main',
    '2 of 2, for main',
  ]);
  expect(await violations(page)).toEqual([]);
  writeFiles('', { [gate]: '' });
  await titlesIn(region('Finished')).toHaveLength(2);
  const files = () => ['a.txt', 'b.txt', 'c.txt', 'key.md'].filter((name) => existsSync(join(repo, name)));
  expect(files()).toEqual(['a.txt', 'b.txt']);

  // This time the page has not heard of the replacement, so it is the server that refuses.
  await press(page, 'l');
  await page.route('**/api/jobs*', () => {});
  await server.call('task_reply', { jobId: cards.c.id, recheck: true });
  expect((await settled(server, cards.c.id)).status).toBe('VERIFIED');
  await click('button', 'Land 1 change');
  await sees('no longer the one that you saw', dialog);
  await page.unrouteAll({ behavior: 'ignoreErrors' });
  await page.reload();

  await region('Finished').getByRole('link', { name: /Add b/ }).focus();
  await press(page, 'u');
  await sees('A new task reverts', dialog);
  await press(page, 'Control+Enter');
  await sees('Revert "Add b"', region('Finished'));
  await sees('See its undo', region('Finished'));
  expect(files()).toEqual(['a.txt']);
});

test('after a decision the next job opens, and a double click decides only one', async () => {
  const { box, repo, server } = await controlPlane(sandbox(), { work: ['a', 'b', 'c'].map(adding) });
  for (const name of ['c', 'b', 'a']) await delegated(server, repo, { goal: `Add ${name}` });
  const { page, sees, click, hasStatus } = await open(box);
  const isOn = (name) => page.getByRole('heading', { name, level: 1 }).waitFor();
  const bar = page.getByRole('navigation', { name: 'Inbox' });
  const land = async () => {
    await click('button', 'Land…');
    await click('button', 'Land');
  };
  await click('link', /Add a/);
  await sees('2 more for you', bar);
  await press(page, '.');
  await isOn('Add b');
  await land();
  await isOn('Add c');
  await sees('Landed', bar);
  await sees('Add b', bar);
  expect(await violations(page)).toEqual([]);

  await page.getByRole('button', { name: 'Land…' }).hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  expect(await page.getByRole('dialog').count()).toBe(0);
  await land();
  await isOn('Add a');
  await sees('Nothing else needs you', bar);
  await land();
  await hasStatus('Landed');
  await press(page, 'Escape');
  await sees('Nothing needs you.');
});

test('the digest tells what ended since the last look, and a failed task is tried again from it', async () => {
  const { box, repo, server, worker } = await controlPlane(sandbox(), { work: [{ ...adding('a'), hold: 'go' }] });
  const { job } = await server.call('task_delegate', { goal: 'Add a', repoPath: repo });
  await until(() => worker.runs()[0]);
  await server.call('job_cancel', { jobId: job.id });
  const { store } = box.runtime();
  const landing = { mode: 'merge', acceptedRisks: [], commit: 'abc1234567ff' };
  await store.create(task('paid', { title: MARKUP, status: 'LANDED', landing, usage: { costUsd: 1.25 } }));
  await store.create(task('broke', { status: 'WORKING' }));
  await store.update('broke', () => ({ status: 'FAILED', reason: 'timed_out', detail: MARKUP, ...FORCED }));
  const { page, sees, region, click } = await open(box);
  await click('link', 'Digest');
  await titlesIn(region('Landed')).toEqual([MARKUP]);
  await sees(MARKUP, region('Needs you'));
  await sees('$1.25 and unknown for scripted');
  expect(await page.locator('main').locator('img, b').count()).toBe(0);

  worker.release('go');
  await region('Cancelled').getByRole('link').focus();
  await press(page, 'r');
  const sent = new Promise((resolve) => page.route('**/reply', resolve, { times: 1 }));
  await click('button', 'Try again');
  const held = await sent;
  await press(page, 'Escape');
  await held.abort();
  await sees('does not answer', page.getByRole('dialog'));
  await click('button', 'Try again');
  await sees('Verified', region('Needs you'));
  await click('button', 'Mark as seen');
  await titlesIn(page).toEqual(['Add a']);
  expect(JSON.parse((await box.cli(['digest', '--json'])).stdout).landed).toEqual([]);
  await click('link', 'Last day');
  await titlesIn(region('Landed')).toEqual([MARKUP]);
});

test('a draft survives, and makes one task however often it is sent', async () => {
  const { box, repo } = await controlPlane(sandbox(), { work: ['a', 'b'].map(adding) });
  const { store } = box.runtime();
  const { page, sees, click } = await open(box);
  await goTo(page, '#/delegate');
  await sees('repositories that have had a job');
  await store.create(task('earlier', { repoPath: repo, status: 'LANDED' }));
  const goal = page.getByRole('textbox', { name: 'Goal' });
  await goal.fill(`Add a\n${MARKUP}`);
  await page.getByRole('checkbox', { name: 'scripted' }).check();
  await page.getByRole('radio', { name: 'Land it by itself' }).check();
  await press(page, 'Tab', 'Escape');
  await sees('Nothing needs you.');
  await page.reload();
  await sees('Nothing needs you.');
  await press(page, 'd');
  expect(await goal.inputValue()).toBe(`Add a\n${MARKUP}`);

  const loseAnswer = () => page.route('**/api/tasks', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await loseAnswer();
  await click('button', 'Delegate');
  await sees('does not answer', page.getByRole('alert'));
  await page.reload();
  await page.getByRole('button', { name: 'Delegate' }).dblclick();
  await sees('Delegated: Add a');
  expect(await goal.inputValue()).toBe('');
  await until(() => existsSync(join(repo, 'a.txt')));

  await loseAnswer();
  await goal.fill('Add b');
  await goal.press('Control+Enter');
  await sees('does not answer', page.getByRole('alert'));
  await goal.fill('Add b, please');
  await goal.press('Control+Enter');
  await sees('started a task before you edited it', page.getByRole('alert'));
  const tasks = await store.getMany((await store.list({ kinds: ['task'], provider: 'scripted' })).map(({ id }) => id));
  expect(tasks.map(({ title, land }) => [title, land])).toEqual([
    ['Add b', undefined],
    ['Add a', 'auto'],
  ]);
});

test('ticking several workers makes an attempt for each', async () => {
  const box = sandbox();
  const providers = {
    right: scriptedAgent(box, 'right', [{ write: { 'sum.js': GOOD_SUM } }]).provider,
    wrong: scriptedAgent(box, 'wrong', [{ write: { 'sum.js': BAD_SUM } }]).provider,
  };
  box.profile({ worker: ['wrong', 'right'], verifier: 'none', providers });
  const { store } = box.runtime();
  await store.create(task('earlier', { repoPath: box.repo(NODE_PROJECT), status: 'LANDED' }));
  const { page, sees, click, hasStatus } = await open(box);
  await click('link', 'Delegate');
  await sees("your profile's: wrong, then right");
  await page.getByRole('textbox').fill('Take strings');
  await page.getByRole('checkbox', { name: 'auto' }).check();
  await sees('picked by their record');
  for (const name of ['wrong', 'right']) await page.getByRole('checkbox', { name }).press('Space');
  await sees('Best of 2');
  await press(page, 'Control+Enter');
  await click('link', 'Take strings');
  await hasStatus('Verified');
  const [{ id }] = await store.list({ kinds: ['task'] });
  expect((await store.get(id)).attempts.map(({ worker }) => worker.name).sort()).toEqual(['right', 'wrong']);
});

test("each worker's record is a chart, in which a cost that nobody reported is unknown and not zero", async () => {
  const box = sandbox();
  const change = { base: 'b', commit: 'c', tree: 't', files: 1, insertions: 1, deletions: 0, paths: [] };
  for (const [id, name, outcome, costUsd] of [
    ['a', 'dear', 'passed', 2],
    ['b', 'dear', 'checks_failed', undefined],
    ['c', 'cheap', 'passed', 0.5],
    ['d', MARKUP, 'passed', undefined],
  ]) {
    const status = outcome === 'passed' ? 'LANDED' : 'NEEDS_REVIEW';
    const evidence = { outcome, tree: 't', commands: [], risks: [] };
    const worker = { name, kind: 'codex', env: [] };
    await box
      .runtime()
      .store.create(task(id, { status, worker, change, evidence, usage: { inputTokens: 9, costUsd } }));
  }
  const { page, click, region } = await open(box);
  await click('link', 'Workers');
  const figuresOf = (name) => region('app').getByRole('listitem').filter({ hasText: name }).locator('dd');
  const texts = (name) => eventually(() => figuresOf(name).allTextContents());
  await texts('dear').toEqual(['50% 1 of 2', '50% 1 of 2', '$2.00 unknown for 1 of 2']);
  await texts(MARKUP).toEqual(['100% 1 of 1', '100% 1 of 1', 'Unknown ']);
  const costBar = async (name) => (await figuresOf(name).last().locator('.bar span').boundingBox()).width;
  expect((await costBar('cheap')) / (await costBar('dear'))).toBeCloseTo(0.25);
  expect(await figuresOf(MARKUP).locator('.bar.unknown').count()).toBe(1);
  expect(await violations(page)).toEqual([]);
});
