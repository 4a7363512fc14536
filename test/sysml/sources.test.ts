import { readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/sysml/limits.ts';
import { link } from '../../src/sysml/resolve/link.ts';
import { loadLibrary } from '../../src/sysml/sources/libraries.ts';
import { sourcesOf } from '../../src/sysml/sources/load.ts';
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

/** Zips `files` with git, as `name` in the root. */
function archive(name, files, ...flags) {
  const box = sandbox();
  return (root) =>
    box.git(box.repo(files), 'archive', '--format=zip', ...flags, `--output=${join(root, name)}`, 'HEAD');
}

test('every library is used, as a folder or a .kpar file, and none is part of the model', async () => {
  const outside = sandbox().root;
  writeFiles(outside, { 'a/A.sysml': 'package A { part def P :> D::P; }', 'b/B.sysml': 'part def Loose;' });
  const files = {
    'm.sysml': 'part a : A::P { :>> deep; } part b : Loose; part c : C::P; part e : E::P;',
    'lib/C.sysml': "library package <'C'> Common { part def P; }",
    'config.yaml': 'library:\n  - lib\n  - d.KPAR\n  - ../on-another-machine',
  };
  const prepare = (root) => {
    archive('d.KPAR', { '.project.json': '{}', 'src/D.sysml': '\ufeffpackage D { part def P { part deep; } }' })(root);
    archive('lib/e.kpar', { 'E.sysml': 'package E { part def P; }' }, '--prefix=./')(root);
  };
  const env = { SYSML_LIBRARY_PATH: [join(outside, 'a'), join(outside, 'b'), ''].join(delimiter) };
  const { names, warnings, libraries, ...sources } = await load(files, { env, prepare });
  expect({ names, warnings }).toEqual({
    names: ['m.sysml'],
    warnings: [expect.stringContaining('on-another-machine')],
  });
  const { unresolved, external } = link(sources.files, await loadLibrary(libraries));
  expect([unresolved.length, external.size]).toEqual([0, 0]);
});

test('a library whose name starts with a tilde is in the root, not in the working folder', async () => {
  const { root, libraries } = await load({ '~lib/A.sysml': '', 'config.yaml': 'library: ~lib' });
  expect(libraries).toEqual([join(root, '~lib')]);
});

test('a library that is missing, is no zip, or unpacks to too much is refused', async () => {
  const prepare = archive('big.kpar', { 'a.sysml': ' '.repeat(LIMITS.fileBytes + 1) });
  const { root } = await load({ 'text.kpar': 'package A;' }, { prepare });
  const understated = readFileSync(join(root, 'big.kpar'));
  understated.writeUInt32LE(10, understated.lastIndexOf('PK\x01\x02') + 24);
  writeFileSync(join(root, 'understated.kpar'), understated);
  const codeOf = (name) => loadLibrary([join(root, name)]).catch(({ code }) => code);
  expect(await Promise.all(['missing', 'text.kpar', 'big.kpar', 'understated.kpar'].map(codeOf))).toEqual([
    'library_not_found',
    'invalid_library',
    'too_large',
    'invalid_library',
  ]);
});

test('a file over the limit is refused', async () => {
  const prepare = (root) => truncateSync(join(root, 'a.sysml'), LIMITS.fileBytes + 1);
  await expect(load({ 'a.sysml': '' }, { prepare })).rejects.toMatchObject({ code: 'too_large' });
});
