import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { prepareJulesRepo } from '../../src/original/publish/tools.ts';
import { barePath, hostOnGitHub, installGh } from '../fakes/github.ts';
import { signal, withJules } from '../providers/jules/support.ts';
import { sandbox, writeFiles } from '../support/index.ts';

const SECRET = ['ghp', 'R7kQ2mXv9LpT4nWc8YdF3hJs6BzA1eGu5NiO'].join('_');
const LEAK = `export const token = '${SECRET}';\n`;

function setUp(box = sandbox()) {
  const gh = installGh(box);
  // git reads this process's environment, and has to find the rule that keeps github.com inside the sandbox.
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, box.userHome);
  onTestFinished(() => vi.unstubAllEnvs());
  const call = (repoPath, args = {}) =>
    prepareJulesRepo.call({ repoPath, ...args }, box.runtime(), { signal, progress() {} });
  return {
    box,
    gh,
    call,
    publish: (repoPath, args = {}) => call(repoPath, { publish: true, confirmPublish: true, ...args }),
    folder(files, name = 'app') {
      mkdirSync(join(box.root, name));
      writeFiles(join(box.root, name), files);
      return join(box.root, name);
    },
    pushedFiles: (fullName = 'acme/app', branch = 'main') =>
      box.git(barePath(box, fullName), 'ls-tree', '-r', '--name-only', branch).split('\n'),
  };
}

test('a dry run lists the steps, changes nothing and does not call gh', async () => {
  const { call, folder, gh } = setUp();
  const path = folder({ 'a.js': '1\n', '.env': `TOKEN=${SECRET}\n`, 'node_modules/x/i.js': '', 'node_modules/y': '' });
  const answer = await call(path, { githubOwner: 'team' });
  expect(answer).toMatchObject({
    status: 'DRY_RUN',
    jules: { source: 'team/app', normalizedSource: 'sources/github/team/app' },
    safety: { scannedFiles: 1, truncated: false, blockingFindings: [] },
  });
  expect(answer.safety.warnings.map((warning) => warning.path)).toEqual(['.env', 'node_modules/']);
  expect(answer.actions.join('\n')).toMatch(/would run git init.*would add.*would commit 2.*would create.*would push/s);
  expect([readdirSync(path).sort(), gh.calls()]).toEqual([['.env', 'a.js', 'node_modules'], []]);
});

test('through the server, a plain folder becomes a private repository without its .env, once', async () => {
  const { box, gh, folder, pushedFiles } = setUp();
  const repoPath = folder({ 'a.js': '1\n', '.env': `TOKEN=${SECRET}\n`, '.env.example': 'TOKEN=\n' }, 'Mön app');
  const { call, fail } = await box.connect();
  expect((await fail('prepare_jules_repo', { repoPath, publish: true })).error).toContain('confirmPublish=true');
  const args = { repoPath, publish: true, confirmPublish: true, branch: 'trunk' };
  expect(await call('prepare_jules_repo', args)).toMatchObject({
    status: 'READY_FOR_JULES',
    git: { branch: 'trunk', dirty: false, pushed: true },
    github: { source: 'acme/Mon-app', repoCreated: true, visibility: 'private' },
  });
  expect(pushedFiles('acme/Mon-app', 'trunk')).toEqual(['.env.example', '.gitignore', 'a.js']);
  expect(gh.visibility('acme/Mon-app')).toBe('PRIVATE');
  expect(box.git(repoPath, 'status', '--short', '--branch')).toBe('## trunk...origin/trunk');
  expect((await call('prepare_jules_repo', args)).actions).toEqual(['done: push trunk to origin']);
});

test('a secret in dist/, behind 3,000 other files, blocks and leaves the folder as it was', async () => {
  const { publish, folder, gh } = setUp();
  const many = Object.fromEntries(Array.from({ length: 3001 }, (_, index) => [`a/${index}`, '']));
  const path = folder({ ...many, 'dist/bundle.js': LEAK, 'build/key.jks': Buffer.from([48, 130, 0]) });
  const answer = await publish(path);
  expect(answer).toMatchObject({ status: 'BLOCKED', actions: [], safety: { scannedFiles: 3003 } });
  expect(answer.safety.blockingFindings).toEqual([
    { path: 'dist/bundle.js', type: 'github', line: 1 },
    { path: 'build/key.jks', type: 'secret_file' },
  ]);
  expect(JSON.stringify(answer)).not.toContain(SECRET.slice(4, 12));
  expect([readdirSync(path).sort(), gh.calls()]).toEqual([['a', 'build', 'dist'], []]);
});

test('a secret that is only in the history blocks, and a dry run says so', async () => {
  const { box, call, publish } = setUp();
  const repo = box.repo({ 'a.js': '1\n' });
  const commit = box.commit(repo, { 'old.js': LEAK, '.env': 'PIN=1234\n' });
  box.commit(repo, { 'old.js': null, '.env': null });
  const blockingFindings = [
    { path: 'old.js', commit },
    { path: '.env', type: 'secret_file' },
  ];
  expect(await publish(repo)).toMatchObject({ status: 'BLOCKED', safety: { blockingFindings } });
  expect(await call(repo)).toMatchObject({ status: 'DRY_RUN', reason: expect.stringMatching(/blocked.*rewrite/) });
});

test('a secret in a commit message blocks', async () => {
  const { box, publish } = setUp();
  const repo = box.repo({});
  const commit = box.commit(repo, {}, `Use ${SECRET}`);
  expect(await publish(repo)).toMatchObject({ status: 'BLOCKED', safety: { blockingFindings: [{ commit }] } });
});

test('what the remote has is not scanned again, and a stale tracking ref hides nothing', async () => {
  const { box, publish } = setUp();
  const repo = box.repo({ 'old.js': LEAK });
  const { bare } = hostOnGitHub(box, repo);
  expect((await publish(repo)).status).toBe('READY_FOR_JULES');
  const empty = join(box.root, 'empty.git');
  box.git(bare, 'init', '--quiet', '--bare', empty);
  box.git(repo, 'remote', 'set-url', '--push', 'origin', empty);
  expect((await publish(repo)).status).toBe('BLOCKED');
  expect(box.git(empty, 'for-each-ref')).toBe('');
});

test('a scan that cannot finish blocks', async () => {
  const { box, publish } = setUp();
  const repo = box.repo({ 'a.js': 'lost\n' });
  const blob = box.git(repo, 'rev-parse', 'HEAD:a.js');
  box.commit(repo, { 'a.js': 'kept\n' });
  rmSync(join(repo, '.git/objects', blob.slice(0, 2), blob.slice(2)), { force: true });
  expect(await publish(repo)).toMatchObject({
    status: 'BLOCKED',
    reason: expect.stringContaining('could not finish'),
    safety: { truncated: true, blockingFindings: [] },
  });
});

test('a secret that a hook adds to the commit is not pushed', async () => {
  const { box, publish, gh } = setUp();
  const repo = box.repo({ 'a.js': '1\n' });
  writeFiles(repo, { '.git/hooks/leak': LEAK });
  const hook = '#!/bin/sh\ncp .git/hooks/leak made.js && git add made.js\n';
  writeFileSync(join(repo, '.git/hooks/pre-commit'), hook, { mode: 0o755 });
  expect(await publish(repo)).toMatchObject({ status: 'BLOCKED', safety: { blockingFindings: [{ path: 'made.js' }] } });
  expect(gh.visibility('acme/repo')).toBeUndefined();
});

test('uncommitted changes need commitChanges, and no tag goes along', async () => {
  const { box, publish, pushedFiles } = setUp();
  const repo = box.repo({ 'a.js': '1\n' });
  const { bare } = hostOnGitHub(box, repo);
  box.git(repo, 'tag', '-m', SECRET, 'v1');
  box.git(repo, 'config', 'push.followTags', 'true');
  writeFiles(repo, { 'new.js': '2\n' });
  expect(await publish(repo)).toMatchObject({ status: 'BLOCKED', reason: expect.stringContaining('new.js') });
  expect(existsSync(join(repo, '.gitignore'))).toBe(false);
  await publish(repo, { commitChanges: true, commitMessage: '--amend $(x)' });
  expect(pushedFiles()).toEqual(['.gitignore', 'a.js', 'new.js']);
  expect([box.git(bare, 'log', '--format=%s'), box.git(bare, 'tag')]).toEqual(['--amend $(x)\nStart', '']);
});

test(".gitignore keeps its bytes, its line ends and the user's exceptions", async () => {
  const { publish, folder, pushedFiles } = setUp();
  const own = '.env\r\n!public.pem\r\nlogs';
  const path = folder({ '.gitignore': `\ufeff${own}`, 'public.pem': 'public\n', 'other.pem': '', logs: LEAK });
  await publish(path);
  const written = readFileSync(join(path, '.gitignore'), 'utf8');
  expect([written[0], written.endsWith(`\r\n${own}`), /[^\r]\n/.test(written)]).toEqual(['\ufeff', true, false]);
  expect(written.match(/^\.env\r$/gm)).toHaveLength(1);
  expect(pushedFiles()).toEqual(['.gitignore', 'public.pem']);
});

test.each([
  ['UTF-16', Buffer.from('\ufeff.env\r\n', 'utf16le')],
  ['CR line ends', 'logs\r.env\r'],
])('a .gitignore with %s, which git misreads, is left alone and protects nothing', async (_form, content) => {
  const { publish, folder } = setUp();
  const path = folder({ '.gitignore': content, '.env': `TOKEN=${SECRET}\n` });
  expect(await publish(path)).toMatchObject({
    status: 'BLOCKED',
    safety: { blockingFindings: [{ path: '.env' }], warnings: [{ type: 'unreadable_gitignore' }] },
  });
});

test('a name that is taken is used only if it is as private as asked and holds no other work', async () => {
  const { box, gh, publish, folder } = setUp();
  hostOnGitHub(box, box.repo({ 'other.js': '1\n' }));
  const path = folder({ 'a.js': '1\n' });
  expect((await publish(path)).reason).toContain('holds other commits');
  gh.set({ visibility: { 'acme/app': 'PUBLIC' } });
  expect((await publish(path)).reason).toContain('is public');
  await expect(publish(path, { visibility: 'public' })).rejects.toThrow('confirmPublic=true');
  expect(readdirSync(path)).toEqual(['a.js']);
});

test('a failure says what was done, and calling again finishes the rest', async () => {
  const { box, gh, publish, folder } = setUp();
  const path = folder({ 'a.js': '1\n' });
  gh.set({ login: null });
  await expect(publish(path)).rejects.toMatchObject({ code: 'auth', details: { actions: [] } });
  gh.set({ login: 'acme', hasExpiredToken: true });
  await expect(publish(path)).rejects.toMatchObject({ code: 'auth', details: { actions: [] } });
  gh.set({ hasExpiredToken: false, failures: { 'repo create': 'after' } });
  const actions = expect.arrayContaining(['done: commit 2 files']);
  await expect(publish(path)).rejects.toMatchObject({ code: 'gh_failed', details: { actions } });
  expect((await publish(path)).status).toBe('READY_FOR_JULES');
  expect(box.git(barePath(box, 'acme/app'), 'rev-list', '--count', 'main')).toBe('1');
});

test('a remote that is ahead is never overwritten', async () => {
  const { box, publish } = setUp();
  const repo = box.repo({});
  const ahead = box.commit(repo, { 'a.js': '1\n' });
  const { bare } = hostOnGitHub(box, repo);
  box.git(repo, 'reset', '--quiet', '--hard', 'HEAD~');
  await expect(publish(repo)).rejects.toThrow('pull, then try again');
  expect(box.git(bare, 'rev-parse', 'main')).toBe(ahead);
});

test('another branch goes as it is to a remote outside GitHub, and the checkout is not touched', async () => {
  const { box, publish } = setUp();
  const repo = box.repo({ 'a.js': '1\n' });
  box.git(repo, 'init', '--quiet', '--bare', '../elsewhere.git');
  box.git(repo, 'remote', 'add', 'up', '../elsewhere.git');
  box.git(repo, 'branch', 'release');
  writeFiles(repo, { 'draft.js': LEAK });
  expect(await publish(repo, { remoteName: 'up', branch: 'release' })).toMatchObject({
    status: 'PUBLISHED_WITHOUT_GITHUB_SOURCE',
    jules: { source: null },
    actions: ['done: push release to up'],
  });
  expect(box.git(repo, 'status', '--short')).toBe('?? draft.js');
});

test('a repository in a state that cannot be published says why', async () => {
  const { box, publish, folder } = setUp();
  const reason = async (path, args?) => (await publish(path, args)).reason;
  const repo = box.repo({ 'src/a.js': '1\n' });
  expect(await reason(folder({}))).toContain('no file');
  expect(await reason(repo, { createRemote: false })).toContain('no remote origin');
  expect(await reason(repo, { branch: 'nope' })).toContain('no branch nope');
  writeFiles(repo, { '.git/MERGE_HEAD': box.git(repo, 'rev-parse', 'HEAD') });
  expect(await reason(repo, { commitChanges: true })).toContain('merge');
  box.git(repo, 'checkout', '--quiet', '--detach');
  expect(await reason(repo)).toContain('detached');

  await expect(publish(join(repo, 'src'))).rejects.toThrow('inside the repository');
  await expect(publish(box.userHome)).rejects.toThrow('your home folder');
  await expect(publish(join(repo, 'nowhere'))).rejects.toThrow('not a folder');
  await expect(publish(repo, { remoteName: '--mirror' })).rejects.toMatchObject({ code: 'invalid_arguments' });
  await expect(publish(repo, { branch: 'a:b' })).rejects.toMatchObject({ code: 'invalid_arguments' });
});

test('checkJulesSource says whether Jules can see the repository', async () => {
  const { jules, box } = await withJules();
  const { call } = setUp(box);
  const repo = box.repo({});
  const hosted = hostOnGitHub(box, repo);
  const check = async () => (await call(repo, { checkJulesSource: true })).jules;
  expect(await check()).toMatchObject({ visible: false, visibilityNote: expect.stringContaining('GitHub app') });
  jules.addSource(hosted);
  expect(await check()).toMatchObject({ source: 'acme/app', visible: true });
  jules.fault({ on: 'source', status: 403 });
  expect(await check()).toMatchObject({ visible: null, visibilityError: expect.stringContaining('JULES_API_KEY') });
});
