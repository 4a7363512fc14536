import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hostOnGitHub, installGh } from '../fakes/github.ts';
import { startJules } from '../fakes/jules/index.ts';
import { sandbox, until, writeFiles } from '../support/index.ts';
import { BAD_SUM, GOOD_SUM, NODE_PROJECT } from '../support/tasks.ts';
import { adding, team } from './support/index.ts';

/** acme/app on a stand-in for GitHub, and what lets another machine reach it. */
function hosted() {
  const host = sandbox();
  const github = hostOnGitHub(host, host.repo(NODE_PROJECT));
  const gh = installGh(host);
  const prepare = (box) => {
    box.git(box.root, 'config', '--global', `url.${join(host.root, 'github')}/.insteadOf`, 'https://github.com/');
    box.install('gh', join(import.meta.dirname, '../fakes/gh.mjs'), join(host.root, 'github'));
  };
  return { host, github, gh, prepare };
}

test('a shallow, partial clone verifies what it has not pushed, and another member undoes what landed', async () => {
  const { member, remote, runner, atRest } = await team();
  remote.git('config', 'uploadpack.allowFilter', 'true');
  remote.push({ 'second.txt': 'So that there is history to lack' });
  const [ada, bob] = await Promise.all([member('ada'), member('bob'), runner('one', { coder: [] })]);
  ada.git(ada.root, 'clone', '--quiet', '--depth=1', '--filter=blob:none', `file://${remote.url}`, 'thin');
  const repoPath = join(ada.root, 'thin');
  const git = (...args) => ada.git(repoPath, ...args);
  const verify = async (args) => (await ada.call('task_verify', { repoPath, ...args })).job.id;
  git('switch', '--quiet', '-c', 'side');
  ada.commit(repoPath, { 'side.txt': 'side' });
  git('switch', '--quiet', '-c', 'mine', '--track', 'origin/main');
  writeFiles(ada.root, { 'p.patch': git('diff', 'main', 'side').replaceAll('side', 'patch') });
  const [ref, patch] = [await verify({ ref: 'side' }), await verify({ patchPath: join(ada.root, 'p.patch') })];
  ada.commit(repoPath, { 'sum.js': BAD_SUM });
  writeFiles(repoPath, { 'sum.js': GOOD_SUM, 'untracked.txt': 'x' });
  const refs = () => [git('for-each-ref'), remote.git('for-each-ref'), remote.git('count-objects')];
  const before = refs();
  const [unpushed, tree] = [await verify({ ref: 'HEAD' }), await verify({})];
  const results = await Promise.all([ref, patch, unpushed, tree].map(atRest));
  expect(results.map(({ status, reason }) => reason ?? status)).toEqual([
    'VERIFIED',
    'VERIFIED',
    'checks_failed',
    'not_committed',
  ]);
  expect(refs()).toEqual(before);
  git('remote', 'add', 'fork', join(ada.root, 'fork.git'));
  git('config', 'remote.pushDefault', 'fork');
  expect((await ada.fail('task_delegate', { goal: 'More', repoPath })).error).toMatch(/origin\/main.*do not see fork/);

  expect((await ada.call('task_land', { jobId: ref })).job.status).toBe('LANDED');
  expect(remote.git('show', 'main:side.txt')).toBe('side');
  bob.git(bob.root, 'config', '--global', 'user.name', 'bob');
  expect((await bob.cli(['undo', ref])).stderr).not.toContain('rror');
  await until(() => remote.git('ls-tree', 'main', 'side.txt') === '');
  expect(remote.git('log', '-1', '--format=%an %s', 'main')).toMatch(/^bob Revert/);
});

test('a list is delegated, and another member retries its failed task on another runner', async () => {
  const { member, remote, runner, atRest, store } = await team();
  const [ada, bob, one] = await Promise.all([
    member('ada'),
    member('bob'),
    runner('one', { coder: [adding('a', { exit: 1 })] }),
  ]);
  writeFiles(ada.root, { 'list.md': '- Add a\n' });
  expect((await ada.cli(['delegate', '-F', '../list.md', '--land'], { cwd: ada.repo })).exitCode).toBe(0);
  const [{ id }] = await store.list({ kinds: ['task'] });
  expect((await atRest(id)).reason).toBe('worker_failed');
  await one.drain();
  await runner('two', { coder: [{ shell: 'cp a.txt b.txt' }] });
  expect((await bob.cli(['retry', id])).exitCode).toBe(0);
  expect((await atRest(id)).status).toBe('LANDED');
  expect(remote.git('show', 'main:b.txt')).toBe('a');
});

test('two members edit one change by hand, each on their own machine', async () => {
  const { member, remote, runner, atRest } = await team();
  const [ada, bob] = await Promise.all([member('ada'), member('bob'), runner('one', { coder: [adding('a')] })]);
  const jobId = await ada.delegate('Add a');
  await atRest(jobId);
  const open = async (who) => (await who.cli(['open', jobId])).stdout.trim();
  const recheck = async (who) => {
    await who.call('task_reply', { jobId, recheck: true });
    return (await atRest(jobId)).status;
  };
  const hers = await open(ada);
  writeFiles(hers, { 'ada.txt': 'hers' });
  remote.push({ 'later.txt': 'So that the two folders start from different commits' });
  const his = await open(bob);
  expect(readFileSync(join(his, 'a.txt'), 'utf8')).toBe('a\n');
  writeFiles(his, { 'bob.txt': 'his' });

  expect(await recheck(bob)).toBe('VERIFIED');
  expect(await open(ada)).toBe(hers);
  expect((await ada.fail('task_land', { jobId })).error).toContain(`without your edits in ${hers}`);
  expect(await recheck(ada)).toBe('VERIFIED');
  expect((await bob.call('task_land', { jobId })).job.status).toBe('LANDED');
  expect(remote.git('ls-tree', '--name-only', 'main').match(/\w+(?=\.txt)/g)).toEqual(['a', 'ada', 'bob', 'later']);
});

test("a pull request from a runner's fork is followed up by another member, on another runner", async () => {
  const { member, runner, atRest } = await team();
  const { host, github, gh, prepare } = hosted();
  const fork = gh.fork('acme/app', 'builder/app');
  const onFork = (name, coder) => {
    const repos = [];
    const withFork = (box) => {
      prepare(box);
      repos.push(box.clone(github));
      box.git(repos[0], 'remote', 'add', 'mine', fork);
      box.git(repos[0], 'config', 'remote.pushDefault', 'mine');
    };
    return runner(name, { coder }, { prepare: withFork, repos });
  };
  const [ada, bob, one] = await Promise.all([
    member('ada', { from: github, prepare }),
    member('bob', { from: github, prepare }),
    onFork('one', [adding('a')]),
  ]);
  const jobId = await ada.delegate('Add a', { land: 'pr' });
  expect((await atRest(jobId)).status).toBe('PR_OPENED');
  expect(gh.pulls()).toMatchObject([{ repo: 'acme/app', headOwner: 'builder' }]);
  await one.drain();
  const two = await onFork('two', [{ shell: 'cp a.txt b.txt' }]);
  gh.amend({
    comments: [{ id: 1, body: 'Copy it', user: { login: 'eve', type: 'User' }, author_association: 'OWNER' }],
  });
  await bob.call('task_reply', { jobId });
  expect((await atRest(jobId)).status).toBe('PR_OPENED');
  expect(two.agents.coder.runs()[0].prompt).toContain('Copy it');
  expect(host.git(join(host.root, 'github/builder/app.git'), 'show', `dev-triangle/${jobId}:b.txt`)).toBe('a');
});

test('another runner takes over a Jules session whose start was never heard of, and sends nothing twice', async () => {
  const { member, runner, atRest } = await team();
  const { host, github, prepare } = hosted();
  const jules = await startJules({ script: { rounds: [{ files: { 'sum.js': GOOD_SUM } }] } });
  onTestFinished(() => jules.close());
  jules.addSource(github);
  const withKey = (name) =>
    runner(name, {}, { profile: { worker: 'jules' }, env: jules.env, prepare, repos: [github.url], lease: 12 });
  const [ada, one] = await Promise.all([member('ada', { from: github, prepare }), withKey('one')]);
  jules.fault({ on: 'create', when: 'after', stall: () => new Promise(() => {}) });
  const jobId = await ada.delegate('Make sum take strings', { land: 'auto' });
  await until(() => jules.sessions.length === 1);
  const two = await withKey('two');
  one.signal('SIGTERM');
  await one.said('Draining');
  one.signal('SIGTERM');
  expect(await atRest(jobId)).toMatchObject({ reason: 'plan_approval', runner: { name: 'two' } });
  await ada.call('task_reply', { jobId, approvePlan: true });
  const landed = await atRest(jobId);
  expect([landed.status, jules.count('create')]).toEqual(['LANDED', 1]);
  expect(JSON.stringify(landed)).not.toContain(jules.apiKey);
  expect(host.git(github.bare, 'show', 'main:sum.js')).toBe(GOOD_SUM.trim());

  ada.git(ada.repo, 'pull', '--quiet');
  const unwanted = await ada.delegate('Something else');
  await atRest(unwanted);
  await two.drain();
  await runner('keyless', { coder: [] }, { prepare, repos: [github.url] });
  await ada.call('job_cancel', { jobId: unwanted });
  await withKey('three');
  expect(await atRest(unwanted)).toMatchObject({ status: 'CANCELLED', warnings: [], runner: { name: 'three' } });
  expect(jules.count('archive')).toBe(1);
});
