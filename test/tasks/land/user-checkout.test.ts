import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bringCheckoutForward, whyCheckoutCannotFollow } from '../../../src/tasks/land/user-checkout.ts';
import { sandbox, writeFiles } from '../../support/index.ts';

const OLD = { '.gitattributes': 'crlf.txt eol=crlf\n', 'cut.txt': 'old\n', 'gone.txt': 'old\n', 'mine.txt': 'old\n' };
const NEW = { 'cut.txt': 'one\ntwo\n', 'gone.txt': null, 'crlf.txt': 'one\r\ntwo\r\n', 'whole.txt': 'all\n' };

/** The branch has moved, the index has not, and the folder holds `files`. */
function interrupted(files) {
  const box = sandbox();
  const repoPath = box.repo(OLD);
  const from = box.git(repoPath, 'rev-parse', 'HEAD');
  const to = box.commit(repoPath, NEW);
  box.git(repoPath, 'read-tree', '--reset', '-u', from);
  writeFiles(repoPath, files);
  return {
    resume: () => bringCheckoutForward({ repoPath, branch: 'main' }, from, to, to),
    git: (...args) => box.git(repoPath, ...args),
    status: () => box.git(repoPath, 'status', '--porcelain'),
    read: (name) => readFileSync(join(repoPath, name), 'utf8'),
  };
}

test('files that git left empty, cut short or unrecorded are written again', async () => {
  const left = { 'cut.txt': '', 'gone.txt': null, 'crlf.txt': 'one\r\nt', 'whole.txt': 'all\n' };
  const { resume, status, read } = interrupted({ ...left, 'mine.txt': 'edited' });
  expect(await resume()).toBeUndefined();
  expect([status(), read('cut.txt'), read('crlf.txt')]).toEqual([' M mine.txt', NEW['cut.txt'], NEW['crlf.txt']]);
});

test("an edit of the user's stops the update and stays, and git's own files are put back", async () => {
  const { resume, read } = interrupted({ 'cut.txt': 'one\n', 'gone.txt': null, 'whole.txt': 'all mine\n' });
  expect(await resume()).toContain('could not be updated');
  expect(['cut.txt', 'gone.txt', 'whole.txt'].map(read)).toEqual(['old\n', 'old\n', 'all mine\n']);
});

test('an update that a filter stops halfway is undone', async () => {
  const { resume, git } = interrupted({ '.git/info/attributes': 'whole.txt filter=offline\n' });
  for (const setting of ['smudge false', 'clean cat', 'required true'])
    git('config', ...`filter.offline.${setting}`.split(' '));
  expect(await resume()).toContain('smudge filter offline failed');
  expect([git('diff', '--name-only'), git('ls-files', '--others')]).toEqual(['', '']);
});

test('where case is ignored, a file is not in the way of its own new spelling', async () => {
  const box = sandbox();
  const repoPath = box.repo({ 'Button.js': 'same' });
  box.git(repoPath, 'mv', 'Button.js', 'button.js');
  const to = box.commit(repoPath, {});
  box.git(repoPath, 'reset', '--quiet', '--hard', 'HEAD^');
  // On a file system that tells the two apart, this stands in for the same file under its other name.
  writeFiles(repoPath, { 'button.js': 'same' });
  const ask = (ignoreCase) => {
    box.git(repoPath, 'config', 'core.ignoreCase', ignoreCase);
    return whyCheckoutCannotFollow({ repoPath, branch: 'main' }, 'HEAD', to);
  };
  expect([await ask('false'), await ask('true')]).toEqual([expect.stringContaining('button.js'), undefined]);
});
