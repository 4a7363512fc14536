import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesOf } from '../../src/dashboard/page/job/patch.ts';
import { sandbox, writeFiles } from '../support/index.ts';

test("each file of git's patch has its name, what happened to it, and numbered lines", () => {
  const box = sandbox();
  const repo = box.repo({ 'edit.txt': 'a\n-- b\nc\n', 'gone.txt': 'x\n', 'old.txt': 'same\n', 'run.sh': 'true\n' });
  writeFiles(repo, {
    'edit.txt': 'a\ndiff --git a/x b/x\nc',
    'gone.txt': null,
    'old.txt': null,
    'new name.txt': 'same\n',
    'empty.txt': '',
    'logo.bin': Buffer.from([0, 1, 2]),
    'día.txt': 'uno\r\n',
  });
  chmodSync(join(repo, 'run.sh'), 0o755);
  box.commit(repo, {});
  const files = filesOf(`${box.git(repo, 'diff', '-M', '--binary', 'HEAD~', 'HEAD')}\n`);
  expect(files.map(({ name, facts }) => [name, ...facts].join(', '))).toEqual([
    'día.txt, new',
    'edit.txt',
    'empty.txt, new',
    'gone.txt, deleted',
    'logo.bin, new, binary',
    'new name.txt, renamed from old.txt',
    'run.sh, mode 100755',
  ]);
  expect(files[1].lines.map(({ kind, before = '', after = '', text }) => `${kind} ${before}:${after} ${text}`)).toEqual(
    [
      'note : @@ -1,3 +1,3 @@',
      'same 1:1 a',
      'removed 2: -- b',
      'removed 3: c',
      'added :2 diff --git a/x b/x',
      'added :3 c',
      'note : \\ No newline at end of file',
    ],
  );
});

test('a hunk that is shorter than it says still shows every line', () => {
  const [file] = filesOf(
    'diff --git a/key.pem b/key.pem\n--- a/key.pem\n+++ b/key.pem\n@@ -0,0 +1,9 @@\n+[REDACTED]\n+end\n',
  );
  expect(file.name).toBe('key.pem');
  expect(file.lines.filter(({ kind }) => kind === 'added').map(({ text }) => text)).toEqual(['[REDACTED]', 'end']);
});
