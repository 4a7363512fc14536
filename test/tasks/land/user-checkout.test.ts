import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bringCheckoutForward } from '../../../src/tasks/land/user-checkout.ts';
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

test("no file is touched when one holds an edit of the user's", async () => {
  const { resume, read } = interrupted({ 'cut.txt': 'one\n', 'whole.txt': 'all mine\n' });
  expect(await resume()).toContain('could not be updated');
  expect([read('cut.txt'), read('whole.txt')]).toEqual(['one\n', 'all mine\n']);
});
