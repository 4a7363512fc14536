import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { identify, isAlive } from '../../src/system/process-table.ts';
import { killSupervisor, sandbox, until } from '../support/index.ts';
import { BAD_SUM, controlPlane, delegated, GOOD_SUM, PASS, settled } from '../support/tasks.ts';
import { withJules } from './support/desk.ts';
import { useBrowser } from './support/page.ts';
import { goTo } from './support/views.ts';

const open = useBrowser();

test('a task is followed live from delegation to landing, without a reload', async () => {
  const { box, repo, server, worker, verifier } = await controlPlane(sandbox(), {
    work: [
      { write: { 'sum.js': BAD_SUM }, print: 'trying subtraction', hold: 'first' },
      { write: { 'sum.js': GOOD_SUM }, print: 'trying addition', report: '## Summary\nAll of it works.' },
    ],
    review: [{ ...PASS, hold: 'review' }],
  });
  const { page, sees, region, click, hasStatus } = await open(box);
  let loads = 0;
  page.on('load', () => loads++);
  await sees('dev-triangle verify --verifier none');

  await server.call('task_delegate', { goal: 'Make sum take strings', repoPath: repo });
  await click('link', /Make sum take strings/, region('Running'));
  await hasStatus('Working');
  await click('link', 'Log');
  await sees('trying subtraction', page.getByRole('log'));
  worker.release('first');
  await sees('trying addition', page.getByRole('log'));
  await hasStatus('Reviewing');

  await click('link', 'Jobs', page.getByRole('navigation', { name: 'Breadcrumb' }));
  await sees('Reviewing', region('Running'));
  expect(await page.locator('a.row').count()).toBe(1);
  verifier.release('review');
  await click('link', /Verified/, region('Needs you'));

  await region('Checks').getByText('node test/sum.test.js').click();
  await sees('There is no output', region('Checks'));
  expect(await region('Checks').innerText()).toMatch(/checked by machine\s+Round 2\s+Passed/);
  expect(await region('Review').innerText()).toMatch(
    /said by reviewer, not checked\s+Round 2\s+Says pass\s+It does what was asked/,
  );
  expect(await region("Worker's summary").innerText()).toMatch(
    /said by scripted, not checked\s+Round 2\s+All of it works/,
  );
  const border = (name) => region(name).evaluate((panel) => getComputedStyle(panel).borderStyle);
  expect([await border('Checks'), await border('Review')]).toEqual(['solid', 'dashed']);
  expect(await region('Timeline').locator('h3, li > span').allTextContents()).toEqual([
    ...['Round 1', 'Queued', 'Worker scripted', 'Checks sent it back'],
    ...['Round 2', 'Worker scripted', 'Checks passed', 'Verifier reviewer says pass', 'Verified'],
  ]);
  await click('link', /^Diff/);
  await sees(GOOD_SUM.trim(), page.locator('.diff-code-insert'));

  await click('button', 'Land…');
  await click('button', 'Land');
  await hasStatus('Landed');
  expect(readFileSync(join(repo, 'sum.js'), 'utf8')).toBe(GOOD_SUM);
  await sees(box.git(repo, 'rev-parse', 'HEAD').slice(0, 10));
  await page.locator('dialog').waitFor({ state: 'detached' });
  await page.keyboard.press('Escape');
  await sees('Landed', region('Finished'));
  expect(loads).toBe(0);
});

test('a change with risks lands only once each has been accepted, and a refusal is shown', async () => {
  const { box, repo, server } = await controlPlane(sandbox(), {
    work: [{ write: { 'sum.js': BAD_SUM, 'test/sum.test.js': '' } }],
    review: [{ report: 'verdict: fail\n\n## Summary\nThe test is gone.' }],
  });
  const card = await delegated(server, repo, { maxRepairs: 0 });
  const { page, sees, click, hasStatus } = await open(box);
  await goTo(page, `#/jobs/${card.id}`);
  await click('button', 'Land…');
  await sees('Accept each risk');
  const boxes = await page.getByRole('checkbox').all();
  expect(card.risks).toEqual(['checks_weakened', 'verifier_rejected']);
  expect(boxes).toHaveLength(2);
  for (const checkbox of boxes) {
    expect(await page.getByRole('button', { name: 'Land', exact: true }).isDisabled()).toBe(true);
    await checkbox.check();
  }

  await page.getByRole('radio', { name: /pull request/ }).check();
  await click('button', 'Open pull request');
  await sees('remote', page.getByRole('alert'));
  await page.getByRole('radio', { name: 'Commit to main' }).check();
  await click('button', 'Land');
  await hasStatus('Landed');
  expect((await settled(server, card.id)).acceptedRisks).toEqual(card.risks);
});

test('a plan is approved, a question answered and another round asked for', async () => {
  const { jules, box, repo, server } = await withJules({
    plan: ['Convert both numbers'],
    rounds: [{ question: 'Which sign?', files: { 'sum.js': GOOD_SUM } }, { files: { 'NOTES.md': 'Strings work.\n' } }],
  });
  const { id } = await delegated(server, repo, { verifier: 'none' });
  const { page, sees, region, click, hasStatus } = await open(box);
  await goTo(page, `#/jobs/${id}/diff`);
  await sees('Convert both numbers', region('Plan'));
  await click('button', 'Approve plan');
  await sees('Which sign?', region('Question'));
  await page.getByRole('textbox').fill('Plus');
  await click('button', 'Send');
  await hasStatus('Verified');

  await click('button', 'Reply…');
  await page.locator('textarea:focus').waitFor();
  await page.keyboard.type('Add a note / just kidding');
  await page.keyboard.press('Control+Enter');
  await click('link', 'What changed since round 1');
  await sees('Strings work.');
  expect(jules.sessions[0].approvals).toBe(1);
  expect(JSON.stringify(jules.sessions[0].messages)).toMatch(/Plus.*Add a note \/ just kidding/);
});

test('cancelling asks first, and then ends the worker', async () => {
  const { box, repo, server, worker } = await controlPlane(sandbox(), { work: [{ hold: 'never' }] });
  const { job } = await server.call('task_delegate', { goal: 'Take for ever', repoPath: repo });
  const agent = await identify((await until(() => worker.runs()[0])).pid);
  const { page, sees, click, hasStatus } = await open(box);
  await goTo(page, `#/jobs/${job.id}`);
  await click('button', 'Cancel…');
  await sees('Whatever is running');
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  await hasStatus('Working');
  expect(await isAlive(agent)).toBe(true);

  await click('button', 'Cancel…');
  await click('button', 'Cancel this task');
  await hasStatus('Cancelled');
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
  expect(await isAlive(agent)).toBe(false);
});

test('an open page revives a job whose supervisor has died', async () => {
  const { box, repo, server, worker } = await controlPlane(sandbox(), {
    work: [{ write: { 'sum.js': GOOD_SUM }, hold: 'go' }],
  });
  const { job } = await server.call('task_delegate', { goal: 'Survive', repoPath: repo });
  await server.client.close();
  const { sees, region } = await open(box);
  await until(() => worker.runs()[0]);
  await sees('Working', region('Running'));
  await killSupervisor(box, job.id);
  worker.release('go');
  await sees('Verified', region('Needs you'));
});
