import { chmodSync, copyFileSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { requireStillLanded } from '../../../src/tasks/land/still-landed.ts';
import { sandbox, writeFiles } from '../../support/index.ts';
import { filesIn, landingScene } from './scene.ts';

const OLD = { 'a.txt': 'one\n', 'd/old.txt': 'old\n', 'gone.txt': 'old\n', 'mine.txt': 'mine\n' };
const NEW = { 'a.txt': 'one\ntwo\nthree\n', 'gone.txt': null, 'new/b.txt': 'new\n' };
const unixTest = test.skipIf(process.platform === 'win32');
const scene = (change = NEW, files = OLD) => landingScene(sandbox(), files, change);

function folderToFile({ git }) {
  git('rm', '-rq', 'd');
  return { d: 'a file now\n' };
}

function filter({ git, write }, pattern, settings) {
  write({ '.git/info/attributes': `${pattern} filter=test\n` });
  for (const [key, value] of Object.entries(settings)) git('config', `filter.test.${key}`, value);
}

async function expectRefusal(at, detail) {
  const before = at.state();
  expect(await at.land()).toMatchObject({ reason: 'conflict', detail: expect.stringContaining(detail) });
  expect(at.state()).toEqual(before);
  expect(readdirSync(join(at.repoPath, '.git')).filter((name) => /dev-triangle|\.lock$/.test(name))).toEqual([]);
}

async function expectLanding(at, status = '') {
  expect(await at.land()).toMatchObject({ status: 'LANDED' });
  expect([at.git('rev-parse', 'main'), at.status()]).toEqual([at.commit, status]);
}

describe('a landing is refused, and changes nothing,', () => {
  test('when a staged file is in a folder that becomes a file, even if only the index has it', async () => {
    const at = scene(folderToFile);
    at.write({ 'd/staged.txt': 'staged\n' });
    at.git('add', 'd');
    await expectRefusal(at, 'change: d.');
    at.write({ 'd/staged.txt': null });
    await expectRefusal(at, 'change: d.');
    at.git('reset', '--quiet');
    await expectLanding(at);
  });

  test('when a submodule that holds work becomes a file', async () => {
    const box = sandbox();
    const at = landingScene(box, OLD, { lib: 'a file now\n' });
    at.git('update-index', '--add', '--cacheinfo', `160000,${at.parent},lib`);
    at.git('commit', '--quiet', '-m', 'Add a submodule');
    const parent = at.git('rev-parse', 'HEAD');
    const commit = at.git('commit-tree', `${at.commit}^{tree}`, '-p', parent, '-m', 'Replace it');
    const replacing = { ...at, commit, land: () => at.land({ parent, commit }) };
    box.repo({ 'work.txt': 'never pushed\n' }, 'repo/lib');
    await expectRefusal(replacing, 'change: lib.');
    rmSync(join(at.repoPath, 'lib'), { recursive: true });
    mkdirSync(join(at.repoPath, 'lib'));
    await expectLanding(replacing);
  });

  test('when a smudge filter fails', async () => {
    const at = scene();
    filter(at, 'a.txt', { smudge: 'false', clean: 'cat', required: 'true' });
    await expectRefusal(at, 'smudge filter test failed');
  });

  test('when a clean filter hides part of a file from git', async () => {
    const at = scene();
    filter(at, 'a.txt', { clean: 'grep -v output' });
    at.write({ 'a.txt': 'one\nan output that took a day\n' });
    await expectRefusal(at, 'change: a.txt.');
  });

  test('when the user has deleted a file that it changes', async () => {
    const at = scene();
    at.write({ 'a.txt': null });
    await expectRefusal(at, 'change: a.txt.');
  });

  test('when a file is saved while the new ones are being prepared', async () => {
    const at = scene();
    filter(at, 'new/b.txt', { smudge: 'echo saved > a.txt; cat' });
    const before = at.state();
    expect((await at.land()).detail).toContain('a.txt was changed meanwhile');
    expect(at.state()).toEqual({ ...before, files: { ...OLD, 'a.txt': 'saved\n' } });
  });

  test('during an operation whose abort would drop it, or a rebase in another worktree', async () => {
    const at = scene();
    at.git('revert', '--no-commit', at.git('commit-tree', 'HEAD^{tree}', '-p', 'HEAD', '-m', 'Empty'));
    await expectRefusal(at, 'A revert is in progress');
    at.git('revert', '--abort');
    at.git('switch', '--quiet', '--detach');
    at.git('worktree', 'add', '--quiet', '../other', 'main');
    at.git('-C', '../other', '-c', 'sequence.editor=echo break >', 'rebase', '--interactive', 'HEAD');
    await expectRefusal(at, 'main is being rebased');
  });

  test('during a cherry-pick, a series of them, or `git am`, which stopped in a file that it leaves alone', async () => {
    const at = scene();
    at.git('switch', '--quiet', '--create', 'side');
    for (const text of ['first', 'second', 'third']) {
      at.write({ 'mine.txt': text });
      at.git('commit', '--quiet', '-am', text);
    }
    at.git('switch', '--quiet', 'main');
    const stop = (...args) => expect(() => at.git(...args)).toThrow();
    stop('cherry-pick', 'side~1', 'side');
    await expectRefusal(at, 'A cherry-pick is in progress');
    at.git('reset', '--quiet', '--hard');
    await expectRefusal(at, 'A cherry-pick or revert is in progress');
    at.git('cherry-pick', '--abort');
    stop('am', at.git('format-patch', '-1', '-o', '..', 'side'));
    await expectRefusal(at, '`git am` is in progress');
    at.git('am', '--abort');
    await expectLanding(at);
  });

  unixTest('when a hook forbids the move', async () => {
    const at = scene();
    at.write({ '.git/hooks/reference-transaction': '#!/bin/sh\nexit 1\n' });
    chmodSync(join(at.repoPath, '.git/hooks/reference-transaction'), 0o755);
    const before = at.state();
    await expect(at.land()).rejects.toThrow('hook');
    expect(at.state()).toEqual(before);
  });
});

describe('a landing goes through', () => {
  test('with filters, converted line ends and attributes of its own', async () => {
    const at = scene({ ...NEW, '.gitattributes': 'b.txt eol=crlf\n' }, { ...OLD, '.gitattributes': '\n' });
    at.git('config', 'core.autocrlf', 'input');
    filter(at, 'a.txt', { smudge: 'tr a-z A-Z', clean: 'tr A-Z a-z' });
    at.write({ 'a.txt': 'ONE\n', 'gone.txt': 'old\r\n' });
    await expectLanding(at);
    expect(['a.txt', 'new/b.txt'].map(at.read)).toEqual(['ONE\nTWO\nTHREE\n', 'new\r\n']);
  });

  test.for(['--sparse-index', '--no-sparse-index'])('in a sparse checkout, which stays so (%s)', async (flag) => {
    const at = scene({ ...NEW, 'd/old.txt': 'changed\n', 'far/c.txt': 'far\n' });
    at.git('sparse-checkout', 'set', '--cone', flag, 'new');
    await expectLanding(at);
    expect(Object.keys(filesIn(at.repoPath))).toEqual(['a.txt', 'mine.txt', 'new/b.txt']);
    expect(at.git('ls-files', '-t', 'd', 'far')).toBe('S d/old.txt\nS far/c.txt');
  });

  test('in every worktree that has the branch', async () => {
    const at = scene();
    const other = join(at.repoPath, '../other');
    at.git('worktree', 'add', '--quiet', '--force', other, 'main');
    writeFiles(other, { 'a.txt': 'edited\n' });
    await expectRefusal(at, `${other} overlap`);
    writeFiles(other, OLD);
    await expectLanding(at);
    expect([filesIn(other), at.git('-C', other, 'status', '--porcelain')]).toEqual([filesIn(at.repoPath), '']);
  });

  test.runIf(process.platform === 'linux')('with a name that is not UTF-8, a link and a mode', async () => {
    const at = scene(({ repoPath }) => {
      writeFileSync(Buffer.from(`${repoPath}/caf\xe9`, 'latin1'), 'new\n');
      symlinkSync('a.txt', join(repoPath, 'link'));
      chmodSync(join(repoPath, 'a.txt'), 0o755);
    });
    await expectLanding(at);
  });

  test('when a file is renamed to another case', async () => {
    const at = scene(({ git }) => void git('mv', 'a.txt', 'A.txt'));
    await expectLanding(at);
    expect(Object.keys(filesIn(at.repoPath))).toContain('A.txt');
  });
});

describe('a landing that was killed', () => {
  /** As far as the files, holding the index's lock. */
  function killedBeforeIndex() {
    const at = scene();
    at.write({ ...NEW, '.git/.dev-triangle-task-1/index': 'the next index' });
    copyFileSync(join(at.repoPath, '.git/.dev-triangle-task-1/index'), join(at.repoPath, '.git/index.lock'));
    return at;
  }

  test('before the index was written takes its own lock and files back, and lands', async () => {
    const at = killedBeforeIndex();
    expect([await at.settle(), filesIn(at.repoPath), at.status()]).toEqual([undefined, OLD, '']);
    await expectLanding(at);
  });

  test('keeps a file that the user has shortened since', async () => {
    const at = killedBeforeIndex();
    at.write({ 'a.txt': 'one\ntwo\n' });
    expect([await at.settle(), filesIn(at.repoPath)]).toEqual([undefined, { ...OLD, 'a.txt': 'one\ntwo\n' }]);
    await expectRefusal(at, 'change: a.txt.');
  });

  test("leaves another git's lock alone", async () => {
    const at = killedBeforeIndex();
    at.write({ ...OLD, 'new/b.txt': null, '.git/index.lock': '' });
    await at.settle();
    expect(at.has('.git/index.lock')).toBe(true);
  });

  /** The branch has moved and the index has not, as a version that moved the branch first could leave it. */
  function killedAfterBranch(files) {
    const at = scene();
    at.git('update-ref', 'refs/heads/main', at.commit);
    at.write(files);
    return at;
  }

  test('with the branch ahead of the index is finished, around an edit of the user', async () => {
    const at = killedAfterBranch({ 'a.txt': 'one\ntwo\n', 'gone.txt': null });
    expect(await at.settle()).toMatchObject({ status: 'LANDED', warnings: [expect.stringContaining('a.txt')] });
    expect([at.status(), at.read('a.txt'), at.read('new/b.txt')]).toEqual([' M a.txt', 'one\ntwo\n', 'new\n']);
  });

  test("with the branch ahead of the index is not LANDED once the user's commit has undone it", async () => {
    const at = killedAfterBranch({ ...NEW, 'mine.txt': 'edited\n' });
    at.git('add', 'mine.txt');
    at.git('commit', '--quiet', '-m', 'Mine');
    expect(await at.settle()).toMatchObject({
      status: 'NEEDS_REVIEW',
      detail: expect.stringContaining('a later commit undid it in a.txt, gone.txt, new/b.txt'),
    });
  });
});

test('a task is still landed after a rebase and later edits, and not after a revert or a reset', async () => {
  const at = scene();
  at.git('merge', '--quiet', at.commit);
  at.git('commit', '--quiet', '--amend', '-m', 'Change\n\nDev-Triangle-Job: task-1');
  const ask = () => requireStillLanded({ ...at.task, landing: { commit: at.commit } });
  at.git('revert', '--no-edit', 'HEAD');
  await expect(ask()).rejects.toThrow('main no longer has it');
  at.write({ 'a.txt': 'edited after the revert\n' });
  at.git('commit', '--quiet', '-am', 'Edit');
  await expect(ask()).rejects.toThrow('main no longer has it');
  at.git('reset', '--quiet', '--hard', 'HEAD^');
  at.git('revert', '--no-edit', 'HEAD');
  at.write({ 'a.txt': 'later\n' });
  at.git('commit', '--quiet', '-am', 'Later');
  await ask();
  at.git('reset', '--quiet', '--hard', at.parent);
  await expect(ask()).rejects.toMatchObject({ code: 'no_longer_landed' });
});
