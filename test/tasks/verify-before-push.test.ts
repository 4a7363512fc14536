import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { findBase } from '../../src/tasks/verify/base.ts';
import { hostOnGitHub } from '../fakes/github.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { BAD_SUM, GOOD_SUM, NODE_PROJECT, suiteFile, taskSetup } from '../support/tasks.ts';

function pushedProject(files = NODE_PROJECT) {
  const box = sandbox();
  const { repo } = taskSetup(box, { files });
  hostOnGitHub(box, repo);
  const verify = async (...args) => {
    const { exitCode, stdout } = await box.cli(['verify', ...args, '--verifier', 'none', '--json'], { cwd: repo });
    const { status, reason, detail } = JSON.parse(stdout).job;
    return [exitCode, reason ?? status, detail];
  };
  return { box, repo, verify, git: (...args) => box.git(repo, ...args) };
}

test('a pass that rests on a file that was never added, or on an uncommitted edit, does not exit 0', async () => {
  const { box, repo, verify, git } = pushedProject();
  box.commit(repo, { 'sum.js': "module.exports = require('./add.js');\n" });
  writeFiles(repo, { 'add.js': GOOD_SUM });
  expect(await verify()).toEqual([1, 'not_committed', expect.stringMatching(/never added.*add\.js/)]);
  expect((await verify('HEAD')).slice(0, 2)).toEqual([1, 'checks_failed']);

  box.commit(repo, { 'add.js': BAD_SUM });
  writeFiles(repo, { 'add.js': GOOD_SUM });
  expect(await verify()).toEqual([1, 'not_committed', expect.stringMatching(/push would send.*add\.js/)]);

  git('commit', '--quiet', '-am', 'Mend it');
  writeFiles(repo, { 'notes.txt': 'stray', 'add.js': `${GOOD_SUM}// In progress\n` });
  expect((await verify()).slice(0, 2)).toEqual([0, 'VERIFIED']);
});

test('unpushed commits on main that break the code and delete its test are found out', async () => {
  const { box, repo, verify } = pushedProject({
    ...NODE_PROJECT,
    'test/other.test.js': "require('node:test')('other', () => {});\n",
    '.dev-triangle/verify.json': suiteFile(['node --test']),
  });
  box.commit(repo, { 'sum.js': BAD_SUM, 'test/sum.test.js': null });
  for (const args of [[], ['HEAD']]) expect((await verify(...args)).slice(0, 2)).toEqual([1, 'checks_weakened']);
});

test('commits are measured from what the remote has, unless they are to land', async () => {
  const { box, repo, git } = pushedProject();
  const baseOf = async (ref, isOnBranch = true) => {
    const [commit, head] = [git('rev-parse', ref), git('rev-parse', 'HEAD')];
    return (await findBase(repo, { commit, head, isOnBranch }, { ref })).base;
  };
  const start = git('rev-parse', 'HEAD');
  const onMain = box.commit(repo, { 'main.txt': '' });
  git('switch', '--quiet', '--create', 'feature');
  const first = box.commit(repo, { 'first.txt': '' });
  expect(await baseOf('HEAD'), 'no upstream').toBe(start);
  git('push', '--quiet', '--set-upstream', 'origin', 'feature');
  expect(await baseOf('HEAD'), 'level').toBe(onMain);
  box.commit(repo, { 'second.txt': '' });
  expect([await baseOf('HEAD'), await baseOf('refs/heads/main')], 'ahead').toEqual([first, start]);

  git('switch', '--quiet', 'main');
  expect(await baseOf('feature', false), 'to land').toBe(onMain);
  const later = box.commit(repo, { 'later.txt': '' });
  git('switch', '--quiet', 'feature');
  expect(await baseOf('main', false), 'the default branch, from another').toBe(onMain);
  git('push', '--quiet', 'origin', 'main');
  git('rebase', '--quiet', 'main');
  expect(await baseOf('HEAD'), 'diverged').toBe(later);
});

test('with no upstream and no origin, commits are measured from what any remote has', async () => {
  const { box, repo, git } = pushedProject();
  const pushed = git('rev-parse', 'HEAD');
  git('remote', 'rename', 'origin', 'github');
  git('branch', '--unset-upstream');
  const head = box.commit(repo, { 'test/sum.test.js': null });
  expect(await findBase(repo, { commit: head, head, isOnBranch: true }, {})).toEqual({
    base: pushed,
    isUnpushed: true,
  });
});

test('a secret that a later unpushed commit took out is still found, and one of the base that moved is not', async () => {
  const [old, added] = ['old', 'added'].map((seed) => `'ghp_${createHash('sha1').update(seed).digest('hex')}';\n`);
  const { box, repo, verify } = pushedProject({ ...NODE_PROJECT, 'old.js': old });
  box.commit(repo, { 'old.js': null, 'moved.js': old });
  expect((await verify('HEAD')).slice(0, 2)).toEqual([0, 'VERIFIED']);
  const leak = box.commit(repo, { 'token.js': added }).slice(0, 12);
  box.commit(repo, { 'token.js': null });
  for (const args of [[], ['HEAD']]) {
    expect(await verify(...args)).toEqual([1, 'secret_in_patch', expect.stringMatching(`${leak}.*token.js:1`)]);
  }
});

test("committing a repository's first suite is no weakening", async () => {
  const { box, repo, verify } = pushedProject({ 'sum.js': GOOD_SUM });
  box.commit(repo, NODE_PROJECT);
  expect((await verify()).slice(0, 2)).toEqual([0, 'VERIFIED']);
});
