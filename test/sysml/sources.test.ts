import { symlinkSync, truncateSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/sysml/limits.ts';
import { loadLibrary, sourcesOf } from '../../src/sysml/sources/load.ts';
import { readTree } from '../../src/sysml/sources/tree.ts';
import { sandbox, writeFiles } from '../support/index.ts';

const MODEL = { 'z.sysml': '', 'a/b/deep.sysml': '', 'model/one.SysML': '', 'model/two.kerml': '', 'a/near.sysml': '' };

async function load(files, { env = {}, prepare = (_root) => {} } = {}) {
  const root = join(sandbox().root, 'root');
  writeFiles(root, files);
  prepare(root);
  const sources = await sourcesOf(await readTree(root), env);
  return { ...sources, root, names: sources.files.map(({ path }) => relative(root, path).replaceAll('\\', '/')) };
}

test('files are taken breadth first, without hidden folders and node_modules', async () => {
  const { names } = await load({ ...MODEL, '.git/x.sysml': '', 'node_modules/y.sysml': '', 'notes.txt': '' });
  expect(names).toEqual(['z.sysml', 'a/near.sysml', 'model/one.SysML', 'model/two.kerml', 'a/b/deep.sysml']);
});

test.each([
  ['plainly', 'model_dir: model\nmodel_files:\n  - two.kerml\n'],
  ['on Windows', '\ufeffModel_Dir: .\\model\\\r\nmodel_files:\r\n\t- "TWO.kerml" # first\r\nother: 1\r\n'],
  ['with pasted spaces', 'model_dir:\u00a0model\nmodel_files:\n\u00a0\u00a0-\u00a0two.kerml\n'],
  ['from the root', 'model_dir: model\nmodel_files: [model/two.kerml]'],
])('config.yaml written %s puts its files first, then the rest of model_dir', async (_title, config) => {
  const { names, warnings } = await load({ ...MODEL, 'config.yaml': config });
  expect(names).toEqual(['model/two.kerml', 'model/one.SysML', 'z.sysml', 'a/near.sysml', 'a/b/deep.sysml']);
  expect(warnings).toEqual([]);
});

test('nothing outside the root is read, by an entry or by a link', async () => {
  const files = { 'a.sysml': '', '../outside.sysml': '', 'config.yaml': 'model_files: [../outside.sysml]' };
  const prepare = (root) => symlinkSync(join(root, '../outside.sysml'), join(root, 'link.sysml'));
  const { names, warnings } = await load(files, { prepare });
  expect(names).toEqual(['a.sysml']);
  expect(warnings).toEqual([expect.stringContaining('symbolic link'), expect.stringContaining('../outside.sysml')]);
});

test("a broken config.yaml is an error, unless it is another tool's", async () => {
  await expect(load({ 'config.yaml': 'model_files: [a' })).rejects.toMatchObject({ code: 'invalid_config' });
  await expect(load({ 'config.yaml': 'model_dir: [a]' })).rejects.toThrow(/model_dir/);
  expect((await load({ 'a.sysml': '', 'config.yaml': '{{ template' })).names).toEqual(['a.sysml']);
});

test('a library inside the root is not part of the model, and the environment overrides it', async () => {
  const files = { 'a.sysml': '', 'lib/Base.kerml': 'package Base;', 'config.yaml': 'library: lib' };
  const { names, libraryPath, root } = await load(files);
  expect({ names, libraryPath }).toEqual({ names: ['a.sysml'], libraryPath: join(root, 'lib') });
  const elsewhere = await load(files, { env: { SYSML_LIBRARY_PATH: join(root, 'missing') } });
  await expect(loadLibrary(elsewhere.libraryPath)).rejects.toMatchObject({ code: 'library_not_found' });
});

test('a file over the limit is refused', async () => {
  const prepare = (root) => truncateSync(join(root, 'a.sysml'), LIMITS.fileBytes + 1);
  await expect(load({ 'a.sysml': '' }, { prepare })).rejects.toMatchObject({ code: 'too_large' });
});
