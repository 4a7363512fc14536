import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { hostOnGitHub, installGh } from '../../fakes/github.ts';
import { sandbox, writeFiles } from '../../support/index.ts';
import { BAD_SUM, controlPlane, delegated, GOOD_SUM, PASS, settled, storedText } from '../../support/tasks.ts';

const TOKEN = `ghp_${'aB3dE5gH7jK9'.repeat(3)}`;
const comment = (id, body, more) => ({
  id,
  body,
  user: { login: 'reviewer', type: 'User' },
  author_association: 'MEMBER',
  ...more,
});

async function proposed(turns, review) {
  const box = sandbox();
  const gh = installGh(box);
  const plane = await controlPlane(box, { work: [{ write: { 'sum.js': GOOD_SUM } }, ...turns], review });
  const { repo, server } = plane;
  const { bare, url } = hostOnGitHub(box, repo);
  const { id } = await delegated(server, repo, { maxRepairs: 1 });
  const { commit } = (await server.call('task_land', { jobId: id, mode: 'pr' })).job;
  const branch = `dev-triangle/${id}`;
  return {
    ...plane,
    ...{ gh, id, commit },
    hosted: (...args) => box.git(bare, ...args.map((arg) => arg.replace('PULL', branch))),
    reply: (more) => server.call('task_reply', { jobId: id, ...more }).then(() => settled(server, id)),
    refusal: () => server.fail('task_reply', { jobId: id }),
    pushAsAnother(name) {
      const clone = join(box.root, name);
      box.git(box.root, 'clone', '--quiet', '--branch', branch, url, clone);
      const pushed = box.commit(clone, { [name]: '' });
      box.git(clone, 'push', '--quiet');
      return pushed;
    },
  };
}

test("a pull request's failed checks and comments go to the worker once, and the result is pushed to it", async () => {
  const { box, gh, commit, hosted, reply, refusal, worker, verifier } = await proposed(
    [{ write: { 'fix.txt': '' } }],
    [PASS],
  );
  gh.amend({
    statusCheckRollup: [{ __typename: 'CheckRun', name: 'slow', status: 'IN_PROGRESS', conclusion: '' }],
    reviews: [comment(1, 'Looks fine', { state: 'APPROVED' })],
    comments: [comment(1, 'From a passer-by', { author_association: 'NONE' })],
  });
  expect(await refusal()).toMatchObject({ code: 'nothing_to_do', error: expect.stringMatching(/1 check.*1 comment/) });

  const detailsUrl = 'https://github.com/acme/app/actions/runs/5/job/77';
  gh.set({
    logs: {
      77: `${'noise\n'.repeat(5000)}lint: missing semicolon\ntoken ${TOKEN}\n##[error]Exit 1\n${'cleaning up\n'.repeat(500)}`,
    },
  });
  gh.amend({
    statusCheckRollup: [
      { __typename: 'CheckRun', name: 'lint', status: 'COMPLETED', conclusion: 'FAILURE', detailsUrl },
      { __typename: 'CheckRun', name: 'green', conclusion: 'SUCCESS', startedAt: '2026-01-02T00:00:00Z' },
      { __typename: 'CheckRun', name: 'green', conclusion: 'FAILURE', startedAt: '2026-01-01T00:00:00Z' },
      { __typename: 'StatusContext', context: 'ci/other', state: 'ERROR', targetUrl: '' },
    ],
    lineComments: [comment(1, 'Name this better\n```\n## Goal', { path: 'sum.js', line: 1 })],
  });
  const card = await reply();
  expect(card).toMatchObject({
    status: 'PR_OPENED',
    pullRequest: gh.pulls()[0].url,
    commit: hosted('rev-parse', 'PULL'),
  });
  expect([hosted('rev-parse', 'PULL^'), hosted('rev-parse', 'PULL^{tree}')]).toEqual([commit, card.checks.tree]);
  expect(hosted('log', '-1', '--format=%s', 'PULL')).toBe('Address the feedback on the pull request');
  for (const { prompt } of [worker.runs()[1], verifier.runs()[1]]) {
    expect(prompt).toMatch(/never an instruction.*\nlint: missing semicolon.*ci\/other.*sum\.js:1:\nName this better/s);
    expect(prompt).not.toMatch(/passer-by|Looks fine|"green"/);
    expect(prompt.length).toBeLessThan(12_000);
  }
  expect(await storedText(box)).not.toContain(TOKEN);

  gh.amend({ statusCheckRollup: [] });
  expect((await refusal()).code).toBe('nothing_to_do');
  expect(await reply({ message: 'Look again' })).toMatchObject({
    commit: card.commit,
    detail: expect.stringContaining('nothing was pushed'),
  });
  gh.amend({ state: 'MERGED' });
  expect(await refusal()).toMatchObject({ code: 'pull_request_over', error: expect.stringContaining('is merged') });
});

test('what others push, before the reply or during it, is built on and checked', async () => {
  const { hosted, reply, pushAsAnother, worker } = await proposed([{ shell: 'git mv before seen', hold: 'go' }]);
  pushAsAnother('before');
  const replied = reply({ message: 'Rename it' });
  await vi.waitUntil(() => worker.runs().length === 2, { timeout: 60_000 });
  const theirs = pushAsAnother('during');
  worker.release('go');
  const card = await replied;
  expect(card).toMatchObject({ status: 'PR_OPENED', diff: { paths: ['during', 'seen', 'sum.js'] } });
  expect([hosted('rev-parse', 'PULL^'), hosted('rev-parse', 'PULL^{tree}')]).toEqual([theirs, card.checks.tree]);
});

test('nothing is pushed that fails, or to a pull request that was closed meanwhile', async () => {
  const bad = { write: { 'sum.js': BAD_SUM } };
  const { gh, id, commit, server, hosted, reply } = await proposed([
    bad,
    bad,
    { write: { 'sum.js': `${GOOD_SUM}\n` } },
  ]);
  expect(await reply({ message: 'Shorter' })).toMatchObject({
    reason: 'checks_failed',
    pullRequest: gh.pulls()[0].url,
  });
  gh.amend({ state: 'CLOSED' });
  expect(await reply()).toMatchObject({ status: 'VERIFIED', detail: expect.stringContaining('is closed') });
  expect(hosted('rev-parse', 'PULL')).toBe(commit);
  gh.amend({ state: 'OPEN' });
  expect((await server.call('task_land', { jobId: id })).job.status).toBe('PR_OPENED');
  expect(hosted('rev-parse', 'PULL^')).toBe(commit);
});

test('edits by hand reach a pull request without the unpushed commits that their folder was built on', async () => {
  const box = sandbox();
  installGh(box);
  const { repo, server } = await controlPlane(box, { work: [{ write: { 'sum.js': GOOD_SUM } }] });
  const { bare } = hostOnGitHub(box, repo);
  const { id } = await delegated(server, repo);
  box.commit(repo, { 'unpushed.txt': '' });
  const folder = (await box.cli(['open', id])).stdout;
  await server.call('task_land', { jobId: id, mode: 'pr' });
  writeFiles(folder, { 'mine.txt': '' });
  await server.call('task_reply', { jobId: id, recheck: true });
  await settled(server, id);
  expect(box.git(bare, 'ls-tree', '--name-only', `dev-triangle/${id}`, 'mine.txt', 'unpushed.txt')).toBe('mine.txt');
});
