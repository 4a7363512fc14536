import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { handoffFiles } from '../../src/handoffs/agent-run.ts';
import { handoff } from '../dashboard/support.ts';
import { sandbox, until, writeFiles } from '../support/index.ts';
import { FORCED, taskRecord as task } from '../support/records.ts';
import { BAD_SUM, controlPlane, GOOD_SUM, NODE_PROJECT } from '../support/tasks.ts';
import { useBrowser, violations } from './support/page.ts';
import { goTo } from './support/views.ts';

const open = useBrowser();
const eventually = (read) => expect.poll(read, { timeout: 60_000 });
const lines = (from, to) => Array.from({ length: to - from }, (_, index) => `line ${from + index}.\n`).join('');

async function withRecords(...records) {
  const box = sandbox();
  const { store } = box.runtime();
  for (const record of records) await store.create(record);
  const opened = await open(box);
  const titles = () => eventually(() => opened.page.locator('.row .title').allTextContents());
  return { box, store, titles, ...opened };
}

test('the list is searched, filtered and walked with the keyboard, and keeps its filters', async () => {
  const { page, click, sees, region, titles } = await withRecords(
    task('a', { title: 'Parse dates' }),
    task('b', { title: 'Print dates', status: 'WORKING', repoPath: '/code/site' }),
    ...Array.from({ length: 27 }, (_, index) => handoff(`old ${index}`)),
  );
  await titles().toHaveLength(27);
  expect(await page.locator('main h2').allTextContents()).toEqual(['Needs you', 'Running', 'Finished']);
  await eventually(() => page.title()).toBe('(1) Jobs · Dev Triangle');

  await page.keyboard.press('/');
  await page.keyboard.type('dates');
  await titles().toEqual(['Parse dates', 'Print dates']);
  await page.keyboard.press('ArrowDown');
  await page.locator('.row:focus').waitFor();
  for (const key of ['j', 'j', 'k', 'j', 'Enter']) await page.keyboard.press(key);
  await page.getByRole('heading', { name: 'Print dates' }).waitFor();
  await page.keyboard.press('Escape');
  await titles().toEqual(['Parse dates', 'Print dates']);

  await page.getByRole('combobox', { name: 'Repository' }).selectOption('/code/site');
  await titles().toEqual(['Print dates']);
  await page.reload();
  await titles().toEqual(['Print dates']);
  await click('link', /^Finished/);
  await sees('No job matches');
  await click('link', 'Clear the filters');
  await click('link', 'Show more (2)', region('Finished'));
  await eventually(() => region('Finished').locator('.row').count()).toBe(27);
});

test('a search finds what a row or its goal says, and repositories of one name are told apart', async () => {
  const goal = `${'Tidy the parser. '.repeat(10)}Mind the Zeppelin.`;
  const { page, titles } = await withRecords(
    task('a', { title: 'Tidy', goal, repoPath: '/home/projects/work/app' }),
    task('b', { title: 'Broke', status: 'FAILED', reason: 'timed_out', repoPath: '/home/projects/play/app' }),
    task('c', { title: 'Red', status: 'NEEDS_REVIEW', reason: 'checks_failed', repoPath: '/home/projects/site' }),
  );
  await titles().toEqual(['Tidy', 'Red', 'Broke']);
  expect(await page.locator('.row .meta [title]').allTextContents()).toEqual(['work/app', 'site', 'play/app']);
  for (const [search, found] of [
    ['zeppelin tidy', ['Tidy']],
    ['failed', ['Red', 'Broke']],
    ['projects', []],
    ['projects/site', ['Red']],
    ['', ['Tidy', 'Red', 'Broke']],
  ]) {
    await page.getByRole('searchbox').fill(search);
    await titles().toEqual(found);
  }
  await page.getByRole('combobox', { name: 'Status' }).selectOption('Checks failed');
  await titles().toEqual(['Red']);
});

test('a pasted id opens its job, however slow the search, and from any view', async () => {
  const { page, titles } = await withRecords(
    task('task-7k2m', { title: 'Wanted', status: 'LANDED' }),
    task('task-q8dd', { title: 'On top', goal: 'Follow up on task-7k2m' }),
    handoff('handoff-x1', { title: 'A run', taskId: 'task-7k2m' }),
  );
  await titles().toEqual(['On top', 'Wanted']);
  for (const [id, title] of [
    ['task-7k2m', 'Wanted'],
    [' handoff-x1 ', 'A run'],
    ['q8dd', 'On top'],
  ]) {
    await page.keyboard.press('/');
    await page.locator('input[type=search]:focus').waitFor();
    const isSearch = (url) => url.searchParams.get('search') === id;
    let held;
    await page.route(
      isSearch,
      (route) => {
        held = route;
      },
      { times: 1 },
    );
    await page.keyboard.insertText(id);
    await page.keyboard.press('Enter');
    await (await until(() => held)).continue();
    await page.getByRole('heading', { name: title, level: 1 }).waitFor();
  }
});

test('going back returns to the same row, with the focus, which stays in place when that row leaves', async () => {
  const { page, store, click, titles } = await withRecords(...Array.from({ length: 70 }, (_, n) => task(`job ${n}`)));
  await click('link', /^Show more/);
  await titles().toHaveLength(70);
  const row = page.locator('.row').nth(55);
  await row.evaluate((link) => link.scrollIntoView({ block: 'center' }));
  const { y } = await row.boundingBox();
  const focused = () => eventually(() => page.locator('.row:focus .title').allTextContents());
  for (const goBack of [() => page.goBack(), () => page.keyboard.press('Escape')]) {
    await row.click();
    await page.getByRole('heading', { name: 'job 14' }).waitFor();
    await goBack();
    await focused().toEqual(['job 14']);
    expect((await row.boundingBox()).y).toBeCloseTo(y, -1);
  }
  await store.update('job 14', () => ({ status: 'CANCELLED', ...FORCED }));
  await focused().toEqual(['job 13']);
});

test('a server that falls silent or stops is plain to see from anywhere on the page', async () => {
  const working = Array.from({ length: 25 }, (_, n) => task(`job ${n}`, { status: 'WORKING' }));
  const { page, child, titles } = await withRecords(...working);
  await page.emulateMedia({ reducedMotion: 'no-preference' });
  await page.clock.install();
  await page.reload();
  await titles().toHaveLength(25);
  await page.locator('.row').last().scrollIntoViewIfNeeded();
  const spinners = () => eventually(() => page.evaluate('document.getAnimations().length'));
  const banner = page.getByText(/^Not live since/);
  await spinners().toBe(25);

  await page.route('**/api/changes*', () => {});
  await eventually(() => page.clock.fastForward(16_000).then(() => banner.isVisible())).toBe(true);
  await page.unrouteAll({ behavior: 'ignoreErrors' });
  await eventually(() => page.clock.fastForward(16_000).then(() => banner.isVisible())).toBe(false);

  child.kill('SIGINT');
  await banner.waitFor();
  await spinners().toBe(0);
  const { y, height } = await banner.boundingBox();
  expect(await page.evaluate('scrollY')).toBeGreaterThan(0);
  expect([y > 0, y + height <= page.viewportSize().height]).toEqual([true, true]);
  expect(await violations(page)).toEqual([]);
});

test('a long log is followed through a small window, held still when scrolled, and paged', async () => {
  const { box, page, click, sees } = await withRecords(handoff('a', { status: 'RUNNING' }));
  const { log } = handoffFiles(box.runtime().paths, handoff('a'));
  writeFiles('', { [log]: lines(0, 100_000) });
  await goTo(page, '#/jobs/a/log');
  const view = page.getByRole('log');
  const text = () => eventually(() => view.textContent());
  await text().toMatch(/line 99999\.\n$/);
  for (let end = 110_000; end <= 130_000; end += 10_000) {
    appendFileSync(log, lines(end - 10_000, end));
    await text().toContain(`line ${end - 1}.`);
  }
  const held = await view.textContent();
  expect(held.length).toBeLessThanOrEqual(192 * 1024);
  expect(held === lines(Number(/\d+/.exec(held)), 130_000), 'no line is lost or repeated').toBe(true);
  expect(await view.evaluate((pre) => pre.scrollHeight - pre.scrollTop - pre.clientHeight)).toBeLessThan(2);

  await view.press('PageUp');
  await page.getByRole('button', { name: 'Follow', exact: true }).waitFor();
  await click('button', 'Start');
  await text().toMatch(/^line 0\./);
  const last = Number(/(\d+)\.\n$/.exec(await view.textContent())[1]);
  await click('button', 'Later');
  await text().toMatch(new RegExp(`^line ${last + 1}\\.`));
  await click('button', 'Earlier');
  await text().toMatch(/^line 0\./);
  expect(await violations(page)).toEqual([]);
  appendFileSync(log, 'the newest\n');
  await click('button', 'Follow');
  await sees('the newest', view);
  writeFileSync(log, 'afresh\n');
  await text().toBe('afresh\n');
});

test('a task shows its usage and what it means for the model', async () => {
  const modelImpact = {
    changed: ['Car::Engine'],
    affected: ['Car'],
    requirements: ['Range'],
    brokenReferences: ['Motor'],
    lostTraces: ['Range lost its last satisfier'],
  };
  const { page, sees, region } = await withRecords(
    task('a', { modelImpact, usage: { inputTokens: 12_000, outputTokens: 340, costUsd: 0.25 } }),
  );
  await goTo(page, '#/jobs/a');
  await sees('12,340 tokens · $0.25');
  expect(await region('Model impact').innerText()).toMatch(
    /checked by machine\s+Lost traces\s+Range lost its last satisfier\s+Changed\s+Car::Engine\s+Affected\s+Car\s+Requirements\s+Range\s+Broken references\s+Motor/,
  );
  expect(await violations(page)).toEqual([]);
});

test('a landing that failed says so, and a patch that gc has removed is not taken for no change', async () => {
  const change = { base: 'b', commit: 'c', tree: 't', files: 1, insertions: 1, deletions: 0, paths: [] };
  const landing = { mode: 'pr', acceptedRisks: [] };
  const { page, sees } = await withRecords(
    task('refused', { landing: { ...landing, problem: 'Install gh, or land it without a pull request.' } }),
    task('old', { status: 'LANDED', change, landing: { ...landing, commit: 'abc123' } }),
  );
  await goTo(page, '#/jobs/refused');
  await sees('It did not land. Install gh, or land it without a pull request.', page.getByRole('alert'));
  await goTo(page, '#/jobs/old/diff');
  await sees(/are gone.*git show abc123/);
});

test('a phase shows its tasks, and its step is ticked as the task lands', async () => {
  const files = { ...NODE_PROJECT, 'PHASES.md': '## Phase 1: Sums\n\nStatus: pending\n\n- [ ] Take strings\n' };
  const { box, repo, server } = await controlPlane(sandbox(), { files });
  await (await box.connect('overseer')).call('run_phase', { repo, phase: 'Sums', delegate: true });
  const { page, click, sees, region } = await open(box);
  await click('link', 'Phases');
  const phase = region('1. Sums');
  await sees('Verified', phase);
  await sees('0 of 1', phase);
  const jobId = await phase.locator('a code').innerText();
  await server.call('task_land', { jobId });
  await phase.getByRole('img', { name: 'Ticked' }).waitFor();
  await click('link', /Landed/, phase);
  await page.getByRole('heading', { name: /Take strings/ }).waitFor();
});

test('Phases keeps its repository, words a task as the list does, and says why a step is open', async () => {
  const plan = '## Phase 1: Sums\n\nStatus: pending\n\n- [ ] Take **strings** in `sum`\n- [ ] Subtract\n';
  const work = [{ write: { 'sum.js': GOOD_SUM } }, { write: { 'sum.js': BAD_SUM } }];
  const { box, repo, server } = await controlPlane(sandbox(), { files: { ...NODE_PROJECT, 'PHASES.md': plan }, work });
  await (await box.connect('overseer')).call('run_phase', { repo, phase: 'Sums', delegate: true });
  box.commit(repo, {}, 'Start the phase');
  const { store } = box.runtime();
  await store.create(task('elsewhere', { repoPath: box.repo({}, 'newer'), status: 'LANDED' }));
  const { page, click, sees, region } = await open(box);
  await click('link', 'Phases');
  await page.getByRole('combobox', { name: 'Repository' }).selectOption(repo);
  const [first, second] = [0, 1].map((at) => region('1. Sums').getByRole('listitem').nth(at));
  expect(await first.locator('.title').innerHTML()).toBe('Take <strong>strings</strong> in <code>sum</code>');

  await click('link', /Verified/, first);
  await page.getByRole('heading', { name: /strings/, level: 1 }).waitFor();
  box.git(repo, 'branch', 'side');
  await server.call('task_land', { jobId: /task-\w+/.exec(page.url())[0] });
  box.git(repo, 'switch', 'side');
  await store.update('elsewhere', () => ({ title: 'The latest to change' }));
  await click('link', 'Phases');
  await sees('has landed, but the branch that is checked out does not hold that commit', first);
  await first.getByRole('img', { name: 'Open' }).waitFor();
  await sees('Checks failed', second.locator('.badge.bad'));
  box.git(repo, 'switch', 'main');
  await page.reload();
  await first.getByRole('img', { name: 'Ticked' }).waitFor();

  renameSync(repo, `${repo}-moved`);
  await page.reload();
  await sees('has been moved or deleted', page.getByRole('alert'));
  expect(await page.locator('main').innerText()).not.toContain('phases infer');
});

test('the token leaves the address bar, and the page says what to do without it or without the server', async () => {
  const { page, url, child, sees } = await withRecords(task('a', { title: 'Private title' }));
  await sees('Private title');
  expect(page.url()).not.toContain('token');
  await page.goto(url.replace(/=.*/, '=stale'));
  await sees('Open the whole address');
  expect(await page.content()).not.toContain('Private title');
  expect(await violations(page)).toEqual([]);

  await page.goto(url);
  await sees('Private title');
  child.kill('SIGINT');
  expect((await child).exitCode).toBe(0);
  await sees('The dashboard has stopped');
  await sees('Private title');
});

test('a damaged ledger is explained, and the page recovers once it is put right', async () => {
  const { box, page, sees } = await withRecords(task('a', { title: 'Still here' }));
  await sees('Still here');
  const ledger = box.ledger();
  writeFiles(box.home, { 'jobs.json': '{ "jobs": [' });
  await sees('dev-triangle ledger repair', page.getByRole('alert'));
  writeFiles(box.home, { 'jobs.json': ledger });
  await page.getByRole('alert').waitFor({ state: 'hidden' });
  await sees('Still here');
});
