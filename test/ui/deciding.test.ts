import { expect, test } from 'vitest';
import { sandbox, until } from '../support/index.ts';
import { FORCED, taskRecord } from '../support/records.ts';
import { delegated, GOOD_SUM } from '../support/tasks.ts';
import { withJules } from './support/desk.ts';
import { useBrowser } from './support/page.ts';
import { goTo } from './support/views.ts';

const open = useBrowser();

test('a cloud task is steered only by what the page showed, and its cancel says what became of it', async () => {
  const question = `Which sign? ${'Think it over. '.repeat(300)}Plus or minus?`;
  const { jules, box, repo, server, revisePlan } = await withJules({
    plan: [`Think ${'hard '.repeat(1000)}`, 'Convert both numbers'],
    rounds: [{ question, files: { 'sum.js': GOOD_SUM }, stuck: true }],
  });
  const { id } = await delegated(server, repo, { verifier: 'none' });
  const { page, sees, region, click, hasStatus } = await open(box);
  const field = page.getByRole('textbox');
  await goTo(page, `#/jobs/${id}`);
  await sees('2. Convert both numbers', region('Plan'));

  revisePlan('Drop the database');
  await click('button', 'Approve plan');
  await sees('Drop the database', region('Plan'));
  await sees('This plan has replaced the one that you read. It has not been approved.');
  expect(jules.count('approve')).toBe(0);

  await click('button', 'Reply…');
  await field.fill('Keep a backup');
  await field.press('Escape');
  await page.keyboard.press('Escape');
  await region('Needs you').waitFor();
  await page.goBack();
  expect(await field.inputValue()).toBe('Keep a backup');

  // Words that were written to one plan do not answer what comes next, unless they are taken over.
  await server.call('task_reply', { jobId: id, approvePlan: true });
  await sees('Plus or minus?', region('Question'));
  await sees('It was not sent.');
  expect(await field.count()).toBe(0);
  await click('button', 'Discard');
  await field.fill('Plus');
  // What is typed while a reply is on its way is kept.
  await page.route('**/reply', (route) => field.fill('Plus, and quickly').then(() => route.continue()), { times: 1 });
  await click('button', 'Send');
  await until(() => jules.sessions[0].patch && !box.ledger().jobs[0].attempts[0].rounds[0].message);
  expect(JSON.stringify(jules.sessions[0].messages)).not.toContain('backup');
  await sees('Plus, and quickly', page.locator('blockquote'));

  await click('link', 'Log');
  await sees(/Drop the database.*approved.*Which sign/s, page.getByRole('log'));
  jules.fault({ on: 'archive', status: 403, times: Infinity });
  await click('button', 'Cancel…');
  await click('button', 'Cancel this task');
  await hasStatus('Cancelled');
  await sees('could not be stopped and may still run', region('Next step'));
  await click('link', /^Diff/);
  await sees(GOOD_SUM.trim(), page.locator('.diff-code-insert'));
});

test('a session outside a task refuses the approval of a replaced plan, and takes words with an approval', async () => {
  const { jules, box, server, revisePlan } = await withJules({
    plan: ['Look around'],
    rounds: [{ files: { 'sum.js': GOOD_SUM } }, { say: 'Nothing more to do.' }],
  });
  await server.call('jules_create_session', { prompt: 'Survey', source: 'acme/app', requirePlanApproval: true });
  await until(() => jules.sessions[0].state === 'AWAITING_PLAN_APPROVAL');
  const { page, sees, region, click } = await open(box);
  await click('link', /Survey/, region('Needs you'));
  await sees('Look around', region('Plan'));

  const reviseFirst = (route) => {
    revisePlan('Look closer');
    return route.continue();
  };
  await page.route('**/reply', reviseFirst, { times: 1 });
  await click('button', 'Approve plan');
  await sees('no longer the one that you saw', page.getByRole('alert'));
  await sees('Look closer', region('Plan'));
  expect(jules.count('approve')).toBe(0);
  expect(await page.getByRole('button', { name: 'Approve plan' }).isDisabled()).toBe(true);
  await click('button', 'I have read it');

  await page.getByRole('button', { name: 'Reply…' }).dblclick({ delay: 50 });
  await page.getByRole('textbox').fill('And be brief');
  await click('button', 'Approve plan and send');
  await sees('Nothing more to do.', region('Last word'));
  expect(jules.sessions[0]).toMatchObject({ approvals: 1, messages: [expect.stringContaining('And be brief')] });
  expect(await page.getByRole('alert').or(page.getByRole('textbox')).count()).toBe(0);
  await click('link', 'Diff');
  await sees(GOOD_SUM.trim(), page.locator('.diff-code-insert'));
});

test('a dialog follows its task or says why it cannot, and an error goes once something has worked', async () => {
  const box = sandbox();
  const { store } = box.runtime();
  const record = (tree, ...details) => {
    const change = { base: 'b', commit: 'c', tree, files: 1, insertions: 1, deletions: 0, paths: [] };
    const risks = details.map((detail) => ({ kind: 'flaky', detail }));
    const evidence = { outcome: 'passed', tree, commands: [], risks };
    return taskRecord('a', { status: 'NEEDS_REVIEW', reason: 'flaky', branch: 'main', change, evidence });
  };
  const become = (fields) => store.update('a', () => ({ ...fields, ...FORCED }));
  await store.create(record('1111', 'One test wavers.'));
  await store.create({ ...record('1111', 'It wavers.'), id: 'b' });
  const { page, sees, click, hasStatus } = await open(box);
  const dialog = page.getByRole('dialog');
  const isHeld = (name) => dialog.getByRole('button', { name, exact: true }).isDisabled();

  await goTo(page, '#/jobs/a');
  await click('button', 'Land…');
  await dialog.getByRole('checkbox').check();
  await become({ attempts: record('1111', 'Another test wavers.').attempts });
  await sees('Another test wavers.', dialog);
  expect([await dialog.getByText('One test').count(), await isHeld('Land')]).toEqual([0, true]);
  await become({ attempts: record('2222', 'Another test wavers.').attempts });
  await sees('The change was replaced while this was open.', dialog);
  expect(await isHeld('Land')).toBe(true);
  await click('button', 'Go back');
  expect(await page.getByRole('button', { name: 'Land…' }).isDisabled()).toBe(true);

  // It lands while the cancel is on its way.
  await click('button', 'Cancel…');
  const landFirst = (route) => become({ status: 'LANDED', reason: undefined }).then(() => route.continue());
  await page.route('**/cancel', landFirst, { times: 1 });
  await click('button', 'Cancel this task');
  await sees('This is no longer possible. The task is now: Landed.', dialog);
  expect(await isHeld('Cancel this task')).toBe(true);

  await goTo(page, '#/jobs/b');
  await page.route('**/reply', (route) => route.abort(), { times: 1 });
  await click('button', 'Try again');
  await sees('does not answer', page.getByRole('alert'));
  await click('button', 'Cancel…');
  await click('button', 'Cancel this task');
  await hasStatus('Cancelled');
  await dialog.waitFor({ state: 'detached' });
  expect(await page.getByRole('alert').count()).toBe(0);

  await goTo(page, '#/');
  await click('button', /^Retry/);
  await store.update('b', () => ({ attempts: record('3333').attempts, ...FORCED }));
  await sees('The task has changed while this was open.', dialog);
  expect(await isHeld('Try again')).toBe(true);
});
