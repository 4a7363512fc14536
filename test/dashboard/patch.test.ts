import { chmodSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { redactHunk } from '../../src/dashboard/api/diff/files.ts';
import { comparePatch } from '../../src/dashboard/api/diff/from-patch.ts';
import { compareTrees } from '../../src/dashboard/api/diff/from-trees.ts';
import { factsOf } from '../../src/dashboard/page/job/diff/facts.ts';
import { interleave, linesOf, numberOf, onlyLineEnds, runsOf } from '../../src/dashboard/page/job/diff/lines.ts';
import { sandbox, writeFiles } from '../support/index.ts';

const hunk = (text) => ({ oldStart: 1, newStart: 1, text });
const described = (line) => `${line.type} ${numberOf(line)} ${line.content} ${line.ending}`;

test('two trees and their patch give the same files, with what happened to each and its numbered lines', async () => {
  const box = sandbox();
  const repo = box.repo({
    'edit.txt': 'a\n\n-- b\nc\n',
    'gone.txt': 'x\n',
    'old.txt': 'same\n',
    'run.sh': 'true\n',
  });
  writeFiles(repo, {
    'edit.txt': 'a\n\ndiff --git a/x b/x\n@@ -1 +1 @@\nc',
    'gone.txt': null,
    'old.txt': null,
    'new name.txt': 'same\n',
    'empty.txt': '',
    'logo.bin': Buffer.from([0, 1, 2]),
    'día.txt': '\ufeffuno\r\n',
  });
  chmodSync(join(repo, 'run.sh'), 0o755);
  symlinkSync('run.sh', join(repo, 'link'));
  box.commit(repo, {});
  const patch = `${box.git(repo, 'diff', '-M', '--binary', 'HEAD~', 'HEAD')}\n`;
  box.git(repo, 'config', 'diff.suppressBlankEmpty', 'true');

  for (const files of [await compareTrees(repo, 'HEAD~', 'HEAD'), comparePatch(patch)]) {
    expect(files.map(({ file }) => [`${file.path} +${file.insertions} -${file.deletions}`, ...factsOf(file)])).toEqual([
      ['día.txt +1 -0', 'new'],
      ['edit.txt +3 -2'],
      ['empty.txt +0 -0', 'new'],
      ['gone.txt +0 -1', 'deleted'],
      ['link +1 -0', 'new', 'symbolic link'],
      ['logo.bin +0 -0', 'new', 'binary'],
      ['new name.txt +0 -0', 'renamed from old.txt'],
      ['run.sh +0 -0', 'plain file → executable'],
    ]);
    const contents = await Promise.all(files.map(({ read }) => read()));
    expect(linesOf(contents[0].hunks).map(described)).toEqual(['insert 1 <U+FEFF>uno CRLF']);
    expect(linesOf(contents[1].hunks).map(described)).toEqual([
      ...['normal 1 a LF', 'normal 2  LF', 'delete 3 -- b LF', 'delete 4 c LF'],
      ...['insert 3 diff --git a/x b/x LF', 'insert 4 @@ -1 +1 @@ LF', 'insert 5 c none'],
    ]);
    expect(contents[5]).toMatchObject({ hunks: [], withheld: 'binary' });
  }
});

test('attributes cannot hide a text, a link may replace a file, and a huge file says so', async () => {
  const box = sandbox();
  const repo = box.repo({ '.gitattributes': '*.js binary\n', 'a.js': 'one\n', b: 'text\n' });
  rmSync(join(repo, 'b'));
  symlinkSync('a.js', join(repo, 'b'));
  box.commit(repo, { 'a.js': 'two\n', 'huge.txt': 'x'.repeat(5 * 2 ** 20) });
  const [hidden, link, huge] = await compareTrees(repo, 'HEAD~', 'HEAD');
  expect((await hidden.read()).hunks).toEqual([hunk('-one\n+two\n')]);
  expect(factsOf(link.file)).toEqual(['plain file → symbolic link']);
  expect(await huge.read()).toEqual({ hunks: [], withheld: 'too_large', newBytes: 5 * 2 ** 20 });
});

test('a hunk that is shorter than it says still shows every line', async () => {
  const [{ file, read }] = comparePatch('diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -0,0 +1,9 @@\n+one\n+end\n');
  expect(file).toMatchObject({ path: 'a', insertions: 2 });
  expect(linesOf((await read()).hunks).map(({ content }) => content)).toEqual(['one', 'end']);
});

test('a key is redacted in both versions, and every line keeps its place', () => {
  const [begin, end] = ['BEGIN', 'END'].map((word) => `-----${word} PRIVATE KEY-----`);
  const [a, b, c] = ['A', 'B', 'C'].map((letter) => `${letter}x7`.repeat(21));
  const { text } = redactHunk(hunk(` key\r\n ${begin}\r\n-${a}\r\n+${b}\r\n ${c}\r\n ${end}\r\n after\r\n`));
  expect(text).toBe(` key\r\n${[...' -+  '].map((sign) => `${sign}[REDACTED]\r\n`).join('')} after\r\n`);
});

test('unchanged lines are folded, but for those near a change or a note and those that were asked for', () => {
  const lines = linesOf([hunk(`${' same\n'.repeat(50)}+new\n${' same\n'.repeat(5)}`)]);
  const sizes = (...args) => runsOf(lines, ...args).map((run) => (run.isFolded ? -1 : 1) * run.lines.length);
  expect(sizes(() => false, [])).toEqual([-47, 7, 2]);
  expect(sizes((line) => numberOf(line) === 10, [[27, 47]])).toEqual([-6, 7, -14, 27, 2]);
});

test('removed and added lines pair up in order, and a change of line ends alone is told from any other', () => {
  const paired = interleave(linesOf([hunk('-a\n-b\n-c\n+A\n+B\n d\n+E\n-f\n+F\n+G\n')]));
  expect(paired.map(({ content }) => content).join('')).toBe('aAbBcdEfFG');
  expect(onlyLineEnds(linesOf([hunk('-a\r\n-b\r\n+a\n+b\n')]))).toBe('CRLF → LF');
  expect(onlyLineEnds(linesOf([hunk('-a\r\n-b\r\n+a\n+c\n')]))).toBeUndefined();
});
