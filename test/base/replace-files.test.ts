import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { replaceFiles } from '../../src/base/replace-files.ts';
import { sandbox, writeFiles } from '../support/index.ts';

function folderWith(files) {
  const folder = join(sandbox().root, 'files');
  writeFiles(folder, files);
  const bytes = (text) => text && Buffer.from(text);
  const replacement = ([name, before, after, mode]) => ({
    path: join(folder, name),
    before: bytes(before),
    after: bytes(after),
    mode,
  });
  return {
    folder,
    replace: (...changes) => replaceFiles(join(folder, '.stage'), changes.map(replacement)),
    contents: () =>
      Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')])),
  };
}

test('files are changed, made and deleted, and nothing else is left', async () => {
  const { folder, replace, contents } = folderWith({ a: 'one', b: 'two' });
  expect(await replace(['a', 'one', 'new'], ['b', 'two', undefined], ['c', undefined, 'made', 0o600])).toBe(true);
  expect(contents()).toEqual({ a: 'new', c: 'made' });
  if (process.platform !== 'win32') expect(statSync(join(folder, 'c')).mode & 0o777).toBe(0o600);
});

test.each([
  ['changed', ['b', 'owt', 'new']],
  ['made', ['b', undefined, 'new']],
  ['deleted', ['c', 'three', 'new']],
])('no file is touched when one was %s since it was read', async (_verb, stale) => {
  const { replace, contents } = folderWith({ a: 'one', b: 'two' });
  expect(await replace(['a', 'one', 'new'], stale)).toBe(false);
  expect(contents()).toEqual({ a: 'one', b: 'two' });
});

test.each([
  ['replace', Buffer.from('stale')],
  ['delete', undefined],
])('a writer that is paused after comparing cannot %s what another wrote meanwhile', async (_verb, after) => {
  const { folder, replace, contents } = folderWith({ a: 'one' });
  // The other writer runs inside the comparison, which then finds the file unchanged.
  const before = Object.assign(Buffer.from('one'), { equals: () => replace(['a', 'one', 'newer']) });
  expect(await replaceFiles(join(folder, '.stage'), [{ path: join(folder, 'a'), before, after }])).toBe(false);
  expect(contents()).toEqual({ a: 'newer' });
});
