import { expect, test, vi } from 'vitest';
import { hostedRepository } from '../../../src/tasks/pull-request/hosted-repository.ts';
import { remoteOf } from '../../../src/tasks/remote.ts';
import { barePath, hostOnGitHub, installGh } from '../../fakes/github.ts';
import { sandbox, writeFiles } from '../../support/index.ts';
import { controlPlane, delegated } from '../../support/tasks.ts';

test("a pull request is pushed where git would push, and opened against the branch's upstream", async () => {
  const { box, repo, server } = await controlPlane(sandbox());
  const gh = installGh(box);
  const git = (...args) => box.git(repo, ...args);
  hostOnGitHub(box, repo);
  git('remote', 'rename', 'origin', 'upstream');
  git('remote', 'add', 'origin', gh.fork('acme/app', 'me/app'));
  git('config', 'remote.pushDefault', 'origin');
  git('switch', '--quiet', '--create', 'work', '--track', 'upstream/main');
  const { id } = await delegated(server, repo);
  const land = (how) => server[how]('task_land', { jobId: id, mode: 'pr' });
  const branches = (name) => box.git(barePath(box, name), 'branch', '--list', 'dev-triangle/*').trim();

  gh.set({ login: null });
  expect([(await land('fail')).error, branches('me/app')]).toEqual([expect.stringContaining('Sign in'), '']);
  gh.set({ login: 'me', forks: {} });
  const { error } = await land('fail');
  expect(error).toContain('Head ref must be a branch');
  expect(error).not.toContain('auth');

  gh.set({ forks: { 'me/app': 'acme/app' }, failures: { 'pr create': 'after' } });
  const { job } = await land('call');
  expect(gh.pulls()).toMatchObject([{ url: job.pullRequest, repo: 'acme/app', base: 'main', headOwner: 'me' }]);
  expect([branches('me/app'), branches('acme/app')]).toEqual([`dev-triangle/${id}`, '']);
});

test("a branch's own pushRemote counts before remote.pushDefault", async () => {
  const { box, repo, server } = await controlPlane(sandbox());
  const gh = installGh(box);
  hostOnGitHub(box, repo);
  box.git(repo, 'remote', 'add', 'mine', gh.fork('acme/app', 'me/app'));
  box.git(repo, 'config', 'remote.pushDefault', 'origin');
  box.git(repo, 'config', 'branch.main.pushRemote', 'mine');
  await server.call('task_land', { jobId: (await delegated(server, repo)).id, mode: 'pr' });
  expect(gh.pulls()).toMatchObject([{ repo: 'acme/app', base: 'main', headOwner: 'me' }]);
  expect(box.git(barePath(box, 'acme/app'), 'branch', '--list', 'dev-triangle/*')).toBe('');
});

test('a branch is based on what it tracks, until it has commits under its own name there', async () => {
  const box = sandbox();
  const repo = box.repo({ 'a.txt': 'a' });
  hostOnGitHub(box, repo);
  box.git(repo, 'switch', '--quiet', '--create', 'work', '--track', 'origin/main');
  box.git(repo, 'push', '--quiet', 'origin', 'work');
  expect(await remoteOf(repo, 'work')).toMatchObject({ name: 'origin', branch: 'main' });
  box.commit(repo, { 'a.txt': 'b' });
  expect(await remoteOf(repo, 'work')).toMatchObject({ name: 'origin', branch: 'work' });
  box.git(repo, 'branch', '--quiet', '--track', 'stacked', 'work');
  expect(await remoteOf(repo, 'stacked')).toMatchObject({ name: 'origin', branch: 'stacked' });
});

test('the repository behind a remote is found from any form of its URL', async ({ onTestFinished }) => {
  const box = sandbox();
  const repo = box.repo({ 'a.txt': 'a' });
  writeFiles(box.root, { 'ssh.cjs': "console.log('hostname', process.argv.at(-1).replace(/^work$/, 'github.com'))" });
  box.install('ssh', `${box.root}/ssh.cjs`);
  vi.stubEnv('PATH', box.env.PATH);
  onTestFinished(() => vi.unstubAllEnvs());
  box.git(repo, 'config', 'url.https://github.com/.insteadOf', 'gh:');
  const named = async (url, direction = 'fetch') => {
    box.git(repo, 'config', 'remote.origin.url', url);
    return (await hostedRepository(repo, 'origin', direction))?.fullName;
  };
  const forms = [
    'git@github.com:acme/app.git',
    'ssh://git@ssh.github.com:443/acme/app',
    'work:acme/app',
    'gh:acme/app',
  ];
  for (const url of [...forms, 'https://me:token@GitHub.com/acme/app.git/']) {
    expect(await named(url), url).toBe('github.com/acme/app');
  }
  expect(await named('git@git.example.com:acme/app.js.git')).toBe('git.example.com/acme/app.js');
  expect([await named('/srv/acme/app.git'), await named('C:/acme/app')]).toEqual([undefined, undefined]);
  box.git(repo, 'config', 'remote.origin.pushurl', 'git@github.com:me/app.git');
  expect(await named('gh:acme/app', 'push')).toBe('github.com/me/app');
});
