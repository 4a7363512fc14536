import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/index.ts';
import { taskRecord } from '../support/records.ts';
import { controlPlane, delegated, GOOD_SUM, NODE_PROJECT, released, scriptedAgent, settled } from '../support/tasks.ts';
import { expectAccessible, SHOP } from './support/desk.ts';
import { useBrowser } from './support/page.ts';
import { goTo } from './support/views.ts';

const open = useBrowser();
const WIDE = { viewport: { width: 1280, height: 800 } };
const MARKUP = '<img src=x onerror=alert(1)>';

test('a change is read, commented on and read again in its next round', { timeout: 300_000 }, async () => {
  const { box, repo, server, worker } = await controlPlane(sandbox(), SHOP);
  const { id } = await delegated(server, repo, { maxRepairs: 0 });
  const { page, sees, region, click, hasStatus } = await open(box, WIDE);
  const file = (name) => page.getByRole('article', { name, exact: true });
  const texts = (locator) => locator.allTextContents();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const prices = file('src/prices.js');
  const land = page.getByRole('button', { name: 'Land…' });

  // A risk leads to the line that raised it, and a diff that fails to load is asked for again.
  await page.route(/\/files\/\w+/, (route) => route.abort(), { times: 1 });
  await goTo(page, `#/jobs/${id}`);
  await click('link', 'src/client.js:2', region('Checks'));
  await click('button', 'Load again');
  await sees('Secret in patch', file('src/client.js').locator('tr:has-text("[REDACTED]") + tr'));
  await page.getByRole('alert').waitFor({ state: 'detached' });

  // Each kind of change is shown for what it is, and a large file holds up no other.
  await sees('A binary file: 900 KiB.', file('docs/logo.bin'));
  await sees('Only the line ends change: LF → CRLF.', file('docs/notes.txt'));
  expect(await texts(file('docs/notes.txt').locator('.diff-code'))).toEqual(['oneLF', 'twoLF', 'oneCRLF', 'twoCRLF']);
  await sees('renamed from src/old-name.js', file('src/steps.js'));
  await sees('plain file → executable', file('run.sh'));
  await sees('deleted', file('docs/gone.md'));
  await click('button', /^table\.csv\s*\+600 −0$/, page.getByRole('navigation', { name: 'Changed files' }));
  await click('button', 'Show the 600 changed lines');
  await sees('600,row');
  await press('v');
  await sees('1 of 9 viewed');

  // Colours, changed words, evidence under its line, more context, and side by side.
  expect(await texts(prices.locator('.diff-code-insert .token.keyword'))).toEqual(['const']);
  expect((await texts(prices.locator('.diff-code-insert .diff-code-edit'))).join('')).toBe(' * item.count');
  await sees('takes a count for granted', prices.locator('tr:has-text("item.count") + tr'));
  const tests = file('test/prices.test.js');
  await sees('takes an empty order: missing', tests.locator('tr:has(.diff-code-delete) + tr'));
  await sees('counts each item: new', tests.locator('tr:has(.diff-code-insert) + tr'));
  await click('button', '↑ Previous 20', prices);
  await sees('zone41: 141', prices);
  expect(await prices.getByText('zone40').count()).toBe(0);
  await click('button', 'Show 42 unchanged lines', prices);
  await sees('What an order costs', prices.locator('.token.comment'));
  await press('s');
  await prices.locator('tr:has(.diff-code-delete):has(.diff-code-insert)').waitFor();
  expect(await page.content()).not.toContain(SHOP.token);

  // One comment by mouse and one by keyboard. They outlast a reload, as the viewed mark does.
  await click('button', 'Comment on added line 66', prices);
  await page.keyboard.type(`No count? ${MARKUP}`);
  await press('Escape', 'n', 'n', ...'jjjjjjc');
  await page.keyboard.type('Keep this test');
  await press('Control+Enter', 'j', 'c', 'Escape');
  await page.reload();
  await sees('1 of 9 viewed');
  expect(await file('docs/table.csv').getByRole('button').getAttribute('aria-expanded')).toBe('false');
  expect(await prices.getByRole('textbox').inputValue()).toBe(`No count? ${MARKUP}`);
  await click('button', 'Send 2 comments…');
  await page.locator('#reply:focus').waitFor();
  await page.keyboard.type('Two things.');
  await sees(MARKUP, page.getByRole('list', { name: 'Comments to send' }));
  await expectAccessible(page);
  await page.locator('#reply').press('Control+Enter');
  await hasStatus('Working');

  // While round 2 is at work, all that is shown is of round 1, and says so.
  await sees('This is round 1. Round 2 has no change of its own.');
  await sees('Round 1', region('Evidence'));
  await press('[');
  for (const name of ['Checks', 'Review']) await sees('Round 1', region(name));
  await press('[');
  await sees('Round 1', region('Report'));
  await press(']', ']');
  await sees('[REDACTED]', file('src/client.js'));

  // The new change does not take the place of the one that is being read, and cannot land unopened.
  worker.release('second');
  await hasStatus('Verified');
  expect(worker.runs()[1].prompt.replace(/^ +/gm, '')).toContain(
    'Two things.\n\nComments on lines of your change:\n\n' +
      `src/prices.js:66\n> const goods = items.reduce((sum, item) => sum + item.price * item.count, 0);\n\nNo count? ${MARKUP}\n\n` +
      "test/prices.test.js:6 (a removed line)\n> test('takes an empty order', () => assert.equal(total([], 'zone2'), 102));\n\nKeep this test",
  );
  await sees('The change is not the one that you saw.');
  expect(await land.isDisabled()).toBe(true);
  expect(await page.getByText('SHOP_TOKEN').count()).toBe(0);
  await sees('1 missing', region('Evidence'));
  await click('link', 'What changed since round 1');
  await sees('SHOP_TOKEN');
  expect(await texts(page.locator('.file-name'))).toEqual(['src/client.js', 'test/prices.test.js']);
  expect(await page.content()).not.toContain(SHOP.token);
  await sees('Round 2', region('Evidence'));
  await page.getByRole('combobox').selectOption('Round 2');
  await sees('1 of 9 viewed');

  // Nothing holds round 1's files once git tidies up.
  await released(box, id);
  box.git(repo, 'gc', '--quiet', '--prune=now');
  await page.getByRole('combobox').selectOption('Round 1');
  await sees('The files of that round are gone', page.getByRole('alert'));

  await click('link', 'Show the whole present change');
  await sees('SHOP_TOKEN');
  await press('l');
  await click('button', 'Land');
  await hasStatus('Landed');
  expect(readFileSync(join(repo, 'src/client.js'), 'utf8')).toContain('SHOP_TOKEN');
});

test('attempts stand side by side with why one won, and another can be chosen, landed and undone', async () => {
  const box = sandbox();
  const longer = `// Takes strings too.\n${GOOD_SUM}`;
  const agent = (name, sum) =>
    scriptedAgent(box, name, [
      { write: { 'sum.js': sum }, print: `${name} here` },
      { when: 'Once more', write: { 'late.txt': 'Unseen\n' } },
    ]).provider;
  box.profile({
    worker: 'brief',
    verifier: 'none',
    providers: { brief: agent('brief', GOOD_SUM), wordy: agent('wordy', longer) },
  });
  const [repo, server] = [box.repo(NODE_PROJECT), await box.connect()];
  const { id, choice } = await delegated(server, repo, { workers: ['brief', 'wordy'] });
  const { page, sees, region, click, hasStatus } = await open(box, WIDE);
  const attempt = (number) => page.getByRole('article', { name: `Attempt ${number}` });
  const sum = () => readFileSync(join(repo, 'sum.js'), 'utf8');

  await goTo(page, `#/jobs/${id}`);
  await sees(choice, region('Attempts'));
  await click('link', 'Log', attempt(2));
  await sees('wordy here', page.getByRole('log'));
  await click('link', 'Attempts');
  await sees('Chosen', attempt(1));
  await sees(GOOD_SUM.trim(), attempt(1));
  await sees('Takes strings too', attempt(2));
  const [left, right] = await Promise.all([1, 2].map((number) => attempt(number).boundingBox()));
  expect(right.y).toBe(left.y);
  await sees('Not reported', attempt(1));
  await expectAccessible(page);

  await click('button', 'Choose attempt 2');
  await sees('You chose attempt 2');
  await settled(server, id);

  // A round from elsewhere is not taken for read, here or in the inbox.
  await server.call('task_reply', { jobId: id, message: 'Once more' });
  await settled(server, id);
  await sees('The attempt has a newer change.', attempt(2));
  await hasStatus('Verified');
  expect(await page.getByRole('button', { name: 'Land…' }).isDisabled()).toBe(true);
  expect(await page.getByText('Unseen').count()).toBe(0);
  await goTo(page, '#/');
  await click('button', 'Land 1 verified…');
  await sees('It is not the change that you read.', page.getByRole('dialog'));
  expect(await page.getByRole('dialog').getByRole('button').allTextContents()).toEqual(['Go back']);
  await goTo(page, `#/jobs/${id}`);
  await click('link', 'Open the new change');
  await sees('Unseen');
  await click('button', 'Land…');
  await click('button', 'Land');
  await hasStatus('Landed');
  expect(sum()).toBe(longer);

  await click('button', 'Undo…');
  await click('button', 'Undo');
  await page.getByRole('heading', { name: /^Revert/ }).waitFor();
  await hasStatus('Landed');
  expect(sum()).toBe(NODE_PROJECT['sum.js']);
});

test('of a large change only what is near is loaded, and the tree and the keys reach the rest', async () => {
  const box = sandbox();
  const repoPath = box.repo({ 'README.md': 'Many\n' });
  const numbers = Array.from({ length: 210 }, (_, index) => index + 100);
  box.commit(repoPath, Object.fromEntries(numbers.map((number) => [`src/${number}.txt`, `file ${number}\n`])));
  const [base, commit, tree] = box.git(repoPath, 'rev-parse', 'HEAD~', 'HEAD', 'HEAD^{tree}').split('\n');
  const change = { base, commit, tree, files: 210, insertions: 210, deletions: 0, paths: [] };
  await box.runtime().store.create(taskRecord('large', { repoPath, change }));
  const { page, sees, click } = await open(box, WIDE);
  const files = page.getByRole('navigation', { name: 'Changed files' });
  await goTo(page, '#/jobs/large/diff');
  await sees('file 100');
  expect(await page.locator('.file').count()).toBeLessThanOrEqual(60);

  // This one ends a group of files that are drawn together.
  await files.getByText('src').click();
  await click('button', /^249\.txt/, files);
  await sees('file 250');
  await page.keyboard.press('n');
  await sees('src/250.txt', page.locator(':focus'));
  await page.getByText('file 101').waitFor({ state: 'detached' });
  await files.getByRole('searchbox').fill('309');
  await sees('file 309');
});
