import { expect, test } from 'vitest';
import { sandbox, until } from '../support/index.ts';
import { taskRecord as task } from '../support/records.ts';
import { controlPlane, delegated, NODE_PROJECT, suiteFile } from '../support/tasks.ts';
import { useBrowser } from './support/page.ts';
import { goTo } from './support/views.ts';

const open = useBrowser();
const markup = (where) => `<img src=x onerror=alert(1)><script>alert(2)</script><b>${where}</b>`;

test('markup in a title, goal, log, check, diff, report, risk or plan is shown as text', async () => {
  const { box, repo, server } = await controlPlane(sandbox(), {
    files: {
      ...NODE_PROJECT,
      '.dev-triangle/verify.json': suiteFile([['node', '-p', `'${markup('check')}'`]]),
      'PHASES.md': `## Phase 1: Parse\n\n- [ ] \`${markup('step')}\`\n`,
    },
    work: [
      {
        write: {
          '<b>name.js': `${markup('diff')}\nisAdmin = false \u202e// eurt\n// note\rrun()\n`,
          'key.md': `ghp_${'x'.repeat(36)}`,
        },
        print: `\u001b[31m${markup('log')}\u001b[0m`,
        report: `## Summary\n${markup('worker')}`,
      },
    ],
    review: [{ report: `verdict: fail\n\n## Summary\n${markup('review')}\n\n## Findings\n- ${markup('finding')}` }],
  });
  const goal = markup('goal');
  const { id } = await delegated(server, repo, { goal, acceptanceCriteria: [markup('criterion')], maxRepairs: 0 });
  await server.call('job_update', { jobId: id, notes: markup('note') });
  const { page, sees, region, click } = await open(box);
  const showsAsText = async (within, ...places) => {
    for (const place of places) await sees(markup(place), within);
    expect(await page.locator('main').locator('img, script, b').count()).toBe(0);
  };

  await showsAsText(region('Needs you'), 'goal');
  await goTo(page, `#/jobs/${id}`);
  await showsAsText(page, 'goal', 'criterion', 'check', 'worker', 'review', 'finding', 'note');
  await region('Checks').locator('summary').click();
  await showsAsText(page.getByRole('log'), 'check');
  await click('link', /^Diff/);
  await showsAsText(page, 'diff');
  await sees('<b>name.js');
  await sees('The change itself still holds it.');
  await sees('isAdmin = false <U+202E>// eurt');
  await sees('// note<U+000D>run()');
  await click('link', 'Log');
  await showsAsText(page.getByRole('log'), 'log');
  expect(await page.getByRole('log').innerText()).not.toContain('[31m');
  await click('link', 'Report');
  await showsAsText(region('Report'), 'review', 'finding');
  expect(await region('Report').textContent()).not.toContain('RESULT_READY');
  await click('button', 'Land…');
  await showsAsText(page.getByRole('dialog'), 'review');
  await goTo(page, '#/phases');
  await showsAsText(page, 'step');
  await goTo(page, `#/jobs/${encodeURIComponent(markup('id'))}`);
  await showsAsText(page.getByRole('alert'), 'id');
});

test('an address from outside is a link only when it is https, and a long word cannot widen the page', async () => {
  const box = sandbox();
  const landing = { mode: 'pr', acceptedRisks: [], url: 'javascript:alert(1)' };
  const session = { id: '1', url: 'https://example.com/session/1' };
  const title = 'W'.repeat(300);
  await box.runtime().store.create(task('a/b?c', { status: 'PR_OPENED', title, goal: title, landing, session }));
  const { page, sees, click } = await open(box, { viewport: { width: 360, height: 720 } });
  const width = () => page.evaluate('document.documentElement.scrollWidth');
  await sees('WWW');
  expect(await width()).toBeLessThanOrEqual(360);
  await click('link', /WWW/);
  await sees('javascript:alert(1)');
  expect(await page.locator('a:not([href^="#"])').evaluateAll((links) => links.map(({ href }) => href))).toEqual([
    session.url,
  ]);
  expect(await width()).toBeLessThanOrEqual(360);
});

test('the policy stops markup even from code in the page', async () => {
  const { page, faults } = await open(sandbox());
  await expect(page.evaluate('document.body.innerHTML = "<b>x</b>"')).rejects.toThrow(/TrustedHTML/);
  await until(() => faults.splice(0).length > 0);
});
