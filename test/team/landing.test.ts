import { expect, test } from 'vitest';
import { hostOnGitHub, installGh } from '../fakes/github.ts';
import { sandbox, until } from '../support/index.ts';
import { adding, PROJECT_FILES, team } from './support/index.ts';

test("three runners land two members' tasks through one queue, in order, while a teammate pushes", async () => {
  const { member, remote, runner, store, recordWhen } = await team();
  const names = ['a', 'b', 'c', 'd', 'e'];
  const coder = [...names.map((name) => adding(name, { hold: 'go' })), { when: 'Copy', shell: 'cp a.txt copy.txt' }];
  const [ada, bob, ...runners] = await Promise.all([
    member('ada'),
    member('bob'),
    runner('one', { coder }, { slots: 1 }),
    runner('two', { coder }, { slots: 2 }),
    runner('three', { coder, spare: [] }, { slots: 2, role: 'bob' }),
  ]);
  const ids = [];
  for (const [index, name] of names.entries())
    ids.push(await [ada, bob][index % 2].delegate(`Add ${name}`, { land: 'auto' }));
  const dependent = await bob.delegate('Copy', { after: [ids[0]], land: 'auto' });
  await until(() => runners.flatMap(({ agents }) => agents.coder.runs()).length === names.length);
  expect(runners.map(({ agents }) => agents.coder.runs().length)).toEqual([1, 2, 2]);
  expect((await store.get(dependent)).status).toBe('QUEUED');

  const pushed = [remote.push({ 'first.txt': 'While they work' })];
  for (const { agents } of runners) agents.coder.release('go');
  await Promise.any(ids.map((id) => recordWhen(id, ({ status }) => status.startsWith('LAND'))));
  pushed.push(await until(() => tryTo(() => remote.push({ 'second.txt': 'While they land' }))));

  const { jobs } = await ada.call('job_wait', { jobIds: [...ids, dependent], until: 'all' });
  expect(jobs.map(({ status }) => status)).toEqual(Array(6).fill('LANDED'));
  const landed = remote.git('log', '--format=%(trailers:key=Dev-Triangle-Job,valueonly)').split(/\s+/).filter(Boolean);
  expect(landed.toSorted()).toEqual([...ids, dependent].sort());
  expect(remote.git('rev-list', '--first-parent', 'main').split('\n')).toEqual(expect.arrayContaining(pushed));
  expect(remote.git('ls-tree', '--name-only', 'main').match(/\w+(?=\.txt)/g)).toEqual(
    [...names, 'copy', 'first', 'second'].sort(),
  );
  expect(remote.git('log', '--format=%an', '--', 'a.txt', 'b.txt').split('\n').sort()).toEqual(['ada', 'bob']);
});

function tryTo(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

test('a push during the last check is not overwritten, and what it breaks does not land', async () => {
  const { member, remote, runner, atRest } = await team();
  const strict = { 'test/sum.test.js': "require('node:assert').ok(!require('node:fs').existsSync('b.txt'));\n" };
  const [ada, one] = await Promise.all([member('ada'), runner('one', { coder: [adding('a'), adding('b')] })]);
  const ids = [await ada.delegate('Add a'), await ada.delegate('Add b', { maxRepairs: 0 })];
  for (const id of ids) await atRest(id);

  async function landDespite(jobId, change) {
    remote.push({ [`before-${jobId}`]: 'Makes it check again' });
    one.holdChecks();
    const landing = ada.call('task_land', { jobId });
    await until(one.checks);
    const pushed = remote.push(change);
    one.releaseChecks();
    return { pushed, ...(await landing).job };
  }
  const harmless = await landDespite(ids[0], { 'harmless.txt': 'x' });
  expect([harmless.status, remote.git('rev-parse', 'main^')]).toEqual(['LANDED', harmless.pushed]);
  const broken = await landDespite(ids[1], strict);
  expect([broken.reason, remote.git('rev-parse', 'main')]).toEqual(['checks_failed', broken.pushed]);
});

test('a pull request is opened by a runner that has gh, for a member who has none', async () => {
  const { member, runner } = await team();
  const github = sandbox();
  const gh = installGh(github);
  const { url, bare } = hostOnGitHub(github, github.repo(PROJECT_FILES));
  const reach = (box) => box.git(box.root, 'config', '--global', 'include.path', `${github.userHome}/.gitconfig`);
  const withGh = { prepare: reach, env: { PATH: github.env.PATH }, repos: [url] };
  const [ada] = await Promise.all([
    member('ada', { prepare: reach, from: { url } }),
    runner('one', { coder: [adding('a')] }, withGh),
  ]);
  const main = github.git(bare, 'rev-parse', 'main');

  const job = await ada.settled(await ada.delegate('Add a', { land: 'pr' }));
  expect(job).toMatchObject({ status: 'PR_OPENED' });
  const head = `dev-triangle/${job.id}`;
  expect(gh.pulls()).toMatchObject([{ url: job.pullRequest, repo: 'acme/app', base: 'main', head }]);
  expect(github.git(bare, 'rev-parse', 'main', head).split('\n')).toEqual([main, job.commit]);
  expect(github.git(bare, 'show', '--format=%an', '--name-only', head)).toBe('ada\n\na.txt');
});
