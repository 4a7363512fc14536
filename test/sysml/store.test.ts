import { readdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withLock } from '../../src/base/lock.ts';
import { indexPaths } from '../../src/sysml/indexer.ts';
import { renameSymbol } from '../../src/sysml/rename/rename.ts';
import { openGraph } from '../../src/sysml/store/open.ts';
import { cleanIndex, listIndexed } from '../../src/sysml/store/registry.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { analyze, QUIET } from './support.ts';

function setUp(files) {
  const box = sandbox();
  // Characters that mean something in the statement which loads the rows.
  const storage = join(box.root, "it's [a] store");
  const env = { SYSMEDGRAPH_STORAGE_ROOT: storage };
  writeFiles(box.root, files);
  const at = (name) => join(box.root, name);
  const ids = async (name) =>
    (await openGraph(env, name && at(name))).graph.nodes
      .filter(({ label }) => label !== 'Document')
      .map(({ id }) => id);
  return { box, env, storage, at, ids, index: (...names) => indexPaths(env, names.map(at), QUIET) };
}

test('the graph comes back from the database as it went in, whatever its text', async () => {
  const text = String.raw`part ' "a", \\ \n b ' { doc /* "x",${'\n'}'y' \ 😀${'\0'} */ part NULL; part ''; } part c :> ' "a", \\ \n b '.NULL;`;
  const { env, at, index } = setUp({ 'm/a.sysml': text });
  await index('m');
  const { graph } = await openGraph(env, undefined);
  const built = analyze({ [at('m/a.sysml')]: text }).graph;
  expect({ nodes: graph.nodes, edges: graph.edges }).toEqual({ nodes: built.nodes, edges: built.edges });
});

test('each root has its own graph, and a failure replaces none of them', async () => {
  const { box, env, storage, at, ids, index } = setUp({ 'a-b/m.sysml': 'part one;', 'a_b/m.sysml': 'part two;' });
  await index('a-b', 'a_b');
  writeFiles(box.root, { 'a-b/m.sysml': 'part changed;', 'a_b/m.sysml': 'package a {'.repeat(500) });
  await expect(index('a-b', 'a_b')).rejects.toMatchObject({ code: 'too_large' });
  await expect(index('a-b', 'missing')).rejects.toMatchObject({ code: 'invalid_path' });
  await expect(index('bin')).rejects.toMatchObject({ code: 'no_model_files' });
  expect([await ids(), await ids('a_b'), await ids('a_b/m.sysml')]).toEqual([['one'], ['two'], ['two']]);

  await expect(cleanIndex(env, at('bin'))).rejects.toMatchObject({ code: 'not_indexed' });
  expect(await cleanIndex(env, at('a-b'))).toEqual({ removed: [at('a-b')] });
  expect(await ids()).toEqual(['two']);
  expect(readdirSync(join(storage, 'db'))).toHaveLength(1);
});

test('an index that is killed while it writes leaves the graph as it was, and the next clears up', async () => {
  const { box, env, storage, ids, index } = setUp({ 'm/a.sysml': 'part old;' });
  await index('m');
  writeFiles(box.root, { 'm/a.sysml': 'part renewed;' });
  // Without the registry the command cannot finish, however late the kill comes.
  await withLock(join(storage, 'registry.lock'), async () => {
    const child = box.cli(['sysml', 'analyze', 'm'], { env });
    const watcher = watch(join(storage, 'db'), () => child.kill('SIGKILL'));
    expect(await child.finally(() => watcher.close())).toMatchObject({ signal: 'SIGKILL' });
  });
  expect(await ids()).toEqual(['old']);
  expect(readdirSync(join(storage, 'db'))).toHaveLength(2);

  await index('m');
  expect(await ids()).toEqual(['renewed']);
  expect(readdirSync(join(storage, 'db'))).toHaveLength(1);
});

test('renames at the same time take turns, so none is lost and no two take one name', async () => {
  const { env, ids, index } = setUp({ 'm/a.sysml': 'part a;', 'm/b.sysml': 'part b;', 'm/c.sysml': 'part c;' });
  await index('m');
  const rename = (symbol, newName) => renameSymbol(env, { symbol, newName, dryRun: false });
  const outcomes = await Promise.allSettled([rename('a', 'x'), rename('b', 'y'), rename('c', 'y')]);
  expect(outcomes.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['name_collision']);
  expect([
    ['x', 'y', 'c'],
    ['x', 'b', 'y'],
  ]).toContainEqual(await ids());
});

test('a root that the original program registered is listed, and can be indexed again', async () => {
  const { env, storage, at, ids, index } = setUp({ 'm/a.sysml': 'part a;' });
  const paths = [at('m'), at('gone')];
  writeFiles(storage, { 'registry.json': { paths, theirs: true }, 'db/graph.kuzu': 'theirs' });
  expect((await listIndexed(env)).paths).toEqual(paths);
  await expect(ids()).rejects.toMatchObject({ code: 'reindex_needed' });
  await index('m');
  expect(await ids()).toEqual(['a']);
  expect(JSON.parse(readFileSync(join(storage, 'registry.json'), 'utf8'))).toMatchObject({ paths, theirs: true });

  const { database } = await openGraph(env, undefined);
  writeFileSync(database, 'damaged');
  await expect(ids()).rejects.toMatchObject({ code: 'index_unreadable' });
  expect(await cleanIndex(env, undefined)).toEqual({ removed: paths });
  expect(readdirSync(join(storage, 'db'))).toEqual(['graph.kuzu']);
});
