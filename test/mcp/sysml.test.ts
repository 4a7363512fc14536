import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MAX_ANSWER_CHARS } from '../../src/base/answer.ts';
import { edgeTypes } from '../../src/sysml/graph/schema.ts';
import { writeFiles } from '../support/index.ts';
import { createSandbox } from '../support/sandbox.ts';
import { OWN_MODEL } from '../sysml/support.ts';

/** One session, in order, on a copy of the model of Dev Triangle. */
describe('sysmledgraph through an MCP client', () => {
  const original = Object.fromEntries(
    readdirSync(OWN_MODEL).map((name) => [name, readFileSync(join(OWN_MODEL, name), 'utf8')]),
  );
  let box;
  let root;
  let server;
  const read = async (uri) => (await server.client.readResource({ uri })).contents[0].text;
  const onDisk = () =>
    Object.fromEntries(Object.keys(original).map((name) => [name, readFileSync(join(root, name), 'utf8')]));

  beforeAll(async () => {
    box = createSandbox();
    root = join(
      box.repo(Object.fromEntries(Object.entries(original).map(([name, text]) => [`model/${name}`, text]))),
      'model',
    );
    server = await box.connect('sysmledgraph');
  });
  afterAll(() => box.dispose());

  test('before any index, the reading tools say so', async () => {
    expect(server.client.getServerVersion().name).toBe('sysmledgraph');
    expect(await server.call('list_indexed')).toMatchObject({ ok: true, paths: [] });
    const calls = { query: { query: 'x' }, context: { name: 'x' }, cypher: { query: 'RETURN 1' }, generate_map: {} };
    for (const [tool, args] of Object.entries(calls)) {
      expect(await server.fail(tool, args)).toMatchObject({ ok: false, code: 'not_indexed' });
    }
    expect(await read('sysmledgraph://context')).toContain('Nothing is indexed');
  });

  test('indexing counts files and reports progress', async () => {
    const progress = [];
    const result = await server.call(
      'indexDbGraph',
      { path: root },
      { onprogress: ({ message }) => progress.push(message) },
    );
    expect(result).toMatchObject({ ok: true, filesProcessed: 4, syntaxErrors: 0, unresolved: 0 });
    expect(progress).toContain('Parsing and resolving 4 files');
  });

  test('a bad path is an error, and changes nothing', async () => {
    expect(await server.fail('indexDbGraph', { paths: [join(root, 'nowhere')] })).toMatchObject({
      code: 'invalid_path',
    });
    expect(await server.fail('indexDbGraph')).toMatchObject({ code: 'invalid_arguments' });
    expect(await server.fail('clean_index', { path: box.bin })).toMatchObject({ ok: false, code: 'not_indexed' });
    expect((await server.call('list_indexed')).paths).toEqual([root]);
  });

  test('query, context and impact find the expected symbols and relations', async () => {
    const { nodes } = await server.call('query', { query: 'ledger' });
    expect(nodes[0]).toMatchObject({
      id: 'Structure::Ledger',
      name: 'Ledger',
      label: 'PartDef',
      path: join(root, 'structure.sysml'),
    });

    const { node, edges, stale } = await server.call('context', { name: 'Ledger' });
    expect({ stale, documentation: node.documentation }).toEqual({
      stale: false,
      documentation: expect.stringContaining('jobs.json'),
    });
    expect(edges).toContainEqual({ type: 'IN_PACKAGE', from: 'Structure::Ledger', to: 'Structure' });
    expect(edges).toContainEqual({ type: 'TYPES', from: 'Structure::DevTriangle::ledger', to: 'Structure::Ledger' });

    const users = await server.call('impact', { target: 'Ledger', direction: 'upstream' });
    expect(users.nodes.find(({ name }) => name === 'defaultProfile').edges).toEqual(['TYPES', 'PARENT', 'TYPES']);
    expect(users.summary.requirements).toContain('Promises::nothingLost');
    expect((await server.call('impact', { target: 'Ledger' })).nodes.map(({ id }) => id)).toContain('Messages::Record');
    expect(await server.fail('context', { name: 'Teapot' })).toMatchObject({ ok: false, code: 'symbol_not_found' });
  });

  test('trace lists the requirements in each format, and draw shows one part or one trace', async () => {
    const { summary, requirements } = await server.call('trace');
    expect(summary).toEqual({ requirements: 8, unsatisfied: 0, unverified: 4, tested: 0, failing: 0 });
    expect(requirements[0]).toMatchObject({ shortName: 'P1', verifiedBy: ['Verification::KillAndPause'], gaps: [] });
    for (const [format, lines] of Object.entries({ csv: 5, table: 6 })) {
      expect((await server.call('trace', { format, gaps: true })).text.split('\n')).toHaveLength(lines);
    }
    expect((await server.call('draw', { target: 'DevTriangle' })).mermaid).toContain('ledger : Ledger');
    expect((await server.call('draw', { target: 'P1' })).mermaid).toContain('derived from');
    expect(await server.fail('draw')).toMatchObject({ code: 'invalid_arguments' });
  });

  test('cypher reads the graph, and can neither write a file nor run on', async () => {
    const query = 'MATCH (a:Node)-[:VERIFY]->(r:Node) RETURN a.name AS test, count(r) AS verified ORDER BY test';
    const endless = 'MATCH (a:Node)-[*1..30]-(b:Node) RETURN count(*)';
    const target = join(box.root, 'copy.csv');
    const [answer, mistaken, stopped, refused] = await Promise.all([
      server.call('cypher', { query, timeoutSec: 60 }),
      server.fail('cypher', { query: 'MATCH (n:Nowhere) RETURN n', timeoutSec: 60 }),
      server.fail('cypher', { query: endless, timeoutSec: 0.5 }),
      server.fail('cypher', { query: `COPY (MATCH (n:Node) RETURN n.id) TO '${target}'` }),
    ]);
    expect(answer.rows).toEqual([
      { test: 'InterruptIndexing', verified: 1 },
      { test: 'KillAndPause', verified: 3 },
    ]);
    expect([mistaken.code, stopped.code, refused.code]).toEqual(['query_failed', 'timed_out', 'read_only']);
    expect(existsSync(target)).toBe(false);
  });

  test('the map comes in pages that add up to the saved file, which overwrites nothing else', async () => {
    const pages = [await server.call('generate_map', { output_path: 'map.md' })];
    while (pages.at(-1).nextOffset) pages.push(await server.call('generate_map', { offset: pages.at(-1).nextOffset }));
    expect(pages[0].markdown).toContain('```mermaid');
    expect(pages.filter((page) => JSON.stringify(page).length >= MAX_ANSWER_CHARS || page.fullPath)).toEqual([]);
    expect(pages.map(({ markdown }) => markdown).join('\n')).toBe(readFileSync(join(root, 'map.md'), 'utf8'));
    expect((await server.call('generate_map', { output_path: '~draft.md' })).outputPath).toBe(join(root, '~draft.md'));
    writeFiles(root, { 'README.md': 'Mine.' });
    expect(await server.fail('generate_map', { output_path: 'README.md' })).toMatchObject({ code: 'file_exists' });
  });

  test('the resources give the schema and the state of each root', async () => {
    const schema = await read('sysmledgraph://schema');
    for (const type of edgeTypes) expect(schema).toContain(`| ${type} |`);
    const ofRoot = `sysmledgraph://context/${encodeURIComponent(root)}`;
    expect((await server.client.listResources()).resources.map(({ uri }) => uri)).toContain(ofRoot);
    expect(await read(ofRoot)).toMatch(/Stale: no.*Documents: 4/s);
    await expect(read('sysmledgraph://schema/%2Fnowhere')).rejects.toThrow('is not indexed');
  });

  test('rename previews by default, and applied it updates the files and the graph', async () => {
    const args = { symbol: 'Messages::Patch', newName: 'Change Set' };
    const { preview, applied } = await server.call('rename', args);
    expect({ applied, counts: preview.map(({ count }) => count) }).toEqual({ applied: false, counts: [6, 3] });
    expect(onDisk()).toEqual(original);

    await server.call('rename', { ...args, dry_run: false });
    expect(onDisk()['behaviour.sysml']).toBe(original['behaviour.sysml'].replace(/\bPatch\b/g, "'Change Set'"));
    expect(await server.call('context', { name: 'Change Set' })).toMatchObject({ stale: false });
    const taken = { symbol: 'Change Set', newName: 'Verdict', dry_run: false };
    expect(await server.fail('rename', taken)).toMatchObject({ code: 'name_collision' });
  });

  test('an edit makes the index stale, and detect_changes tells what it broke', async () => {
    writeFiles(root, {
      ...original,
      'structure.sysml': original['structure.sysml'].replace('part def Ledger', 'part def Book'),
    });
    expect((await server.call('context', { name: 'Ledger' })).stale).toBe(true);
    expect(await read('sysmledgraph://context')).toMatch(/Stale: yes.*structure\.sysml \(modified\)/s);
    expect(await server.fail('rename', { symbol: 'Goal', newName: 'Aim' })).toMatchObject({ code: 'stale_index' });

    const { changed, affected, requirements, brokenReferences } = await server.call('detect_changes');
    expect(changed).toContainEqual(expect.objectContaining({ id: 'Structure::Ledger', change: 'removed' }));
    expect(affected.map(({ id }) => id)).toContain('Structure::DevTriangle::ledger');
    // The ledger satisfies the first two. The third is verified by a case whose subject contains the ledger.
    expect(requirements.map(({ name }) => name)).toEqual(['nothingLost', 'fencedWrites', 'jobsOutliveClients']);
    expect(brokenReferences[0].message).toBe('cannot resolve Ledger');
    expect((await server.call('draw', { base: 'HEAD' })).mermaid).toContain('Structure::Ledger (removed)');
    expect((await server.call('detect_changes', { head: 'HEAD' })).totals.changed).toBe(0);
    expect(await server.fail('detect_changes', { base: '--all' })).toMatchObject({ code: 'unknown_revision' });
  });

  test('the running server sees what the command line indexes, and then cleans it', async () => {
    expect((await box.cli(['sysml', 'analyze', root])).exitCode).toBe(0);
    expect(await server.call('context', { name: 'Book' })).toMatchObject({ stale: false });
    expect(await server.call('clean_index')).toEqual({ ok: true, removed: [root] });
    expect(await server.fail('context', { name: 'Book' })).toMatchObject({ code: 'not_indexed' });
  });
});
