import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { checkChange } from '../../src/checks/check-change.ts';
import { targetOf } from '../../src/checks/running/run-suite.ts';
import { edgeTypes } from '../../src/sysml/graph/schema.ts';
import { PROJECT, sandbox, writeFiles } from '../support/index.ts';
import { suiteFile } from '../support/tasks.ts';
import { OWN_MODEL } from './support.ts';

test("Dev Triangle's own model is indexed, queried, exported and cleaned from the command line", async () => {
  const box = sandbox();
  const sysml = (...args) => box.cli(['sysml', ...args]);
  const analyzed = await sysml('analyze', OWN_MODEL, '--strict');
  expect(analyzed).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('0 syntax errors, 0 unresolved') });
  expect(analyzed.stderr).toContain('Parsing and resolving 4 files');
  expect(analyzed.stderr.match(/standard library was not found/g)).toHaveLength(1);

  const [listed, found, impact, mapped, exported, missing, unindexed] = await Promise.all([
    sysml('list'),
    sysml('query', 'fenced', 'lock', '--kind', 'PartDef'),
    sysml('impact', 'P1', '--direction', 'upstream', '--json'),
    sysml('map', 'map.md'),
    sysml('export', OWN_MODEL),
    sysml('analyze', 'nowhere'),
    sysml('clean', 'bin'),
  ]);
  expect(listed.stdout).toBe(OWN_MODEL);
  expect(found.stdout).toMatch(/^Structure::Ledger {2}PartDef {2}.*structure\.sysml:\d+$/);
  expect(JSON.parse(impact.stdout).nodes.map(({ id }) => id)).toContain('Structure::DevTriangle::ledger');
  expect(mapped.exitCode).toBe(0);
  expect(readFileSync(join(box.root, 'map.md'), 'utf8')).toContain('```mermaid');
  expect(missing).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringContaining('nowhere does not exist') });
  expect(unindexed).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('is not indexed') });

  const { nodes, edges } = JSON.parse(exported.stdout);
  const [structure, requirements] = ['structure.sysml', 'requirements.sysml'].map((name) => join(OWN_MODEL, name));
  expect(nodes).toContainEqual(
    expect.objectContaining({
      id: 'Structure::Ledger',
      label: 'PartDef',
      metaclass: 'PartDefinition',
      path: structure,
    }),
  );
  expect(new Set(edges.map(({ type }) => type))).toEqual(new Set(edgeTypes));
  expect(edges.find(({ type }) => type === 'SATISFY')).toMatchObject({ fromPath: structure, toPath: requirements });

  expect((await sysml('clean')).stdout).toBe(`Removed the graph of ${OWN_MODEL}`);
  expect(readdirSync(join(box.userHome, '.sysmledgraph/db'))).toEqual([]);
});

test('a file with a syntax error is indexed and reported, which fails only with --strict', async () => {
  const box = sandbox();
  writeFiles(box.root, { 'm/a.sysml': 'part a : ;\npart b;' });
  const { exitCode, stdout, stderr } = await box.cli(['sysml', '--storage', 'store', 'analyze', 'm', '--strict']);
  expect(stderr).toContain(`${join('m', 'a.sysml')}:1:10: error: expected a name`);
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: expect.stringContaining('3 nodes') });
  expect(readdirSync(join(box.root, 'store'))).toContain('registry.json');
});

test('in a suite, check fails a change that loses a trace, and trace shows the tests of the checked tree', async () => {
  const box = sandbox();
  const model = `requirement coverFloor; requirement quiet; part robot; part old : Missing;
    satisfy coverFloor by robot; satisfy quiet by robot;`;
  const check = [process.execPath, join(PROJECT, 'dist/dev-triangle.cjs'), 'sysml', 'check', 'model'];
  const repo = box.repo({
    'model/robot.sysml': model,
    'robot.test.js': "require('node:test')('covers > coverFloor', () => {});",
    '.dev-triangle/verify.json': suiteFile(['node --test', check]),
  });
  box.profile();
  const cli = (...args) => box.cli(args, { cwd: repo });
  expect(await cli('sysml', 'check')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('first commit: 1 new error'),
  });
  box.commit(repo, { 'README.md': '' });
  expect(await cli('sysml', 'check')).toMatchObject({
    exitCode: 0,
    stdout: 'Since HEAD^: 0 new errors, 0 lost traces',
  });

  writeFiles(repo, { 'model/robot.sysml': model.replace('satisfy quiet by robot;', '') });
  const [uncommitted, verified] = await Promise.all([
    cli('sysml', 'check', '--json'),
    cli('verify'),
    cli('sysml', 'analyze', 'model'),
  ]);
  expect(JSON.parse(uncommitted.stdout)).toMatchObject({
    ok: false,
    base: 'HEAD',
    lostTraces: [{ id: 'quiet', gap: 'unsatisfied' }],
  });
  expect(verified.exitCode).toBe(1);
  expect(verified.stdout).toMatch(/robot.sysml:1:1: error: quiet lost its last satisfier.*SysML model\s+quiet lost/s);

  const { stdout, stderr } = await cli('sysml', 'trace');
  expect(stdout).toMatch(/^\| coverFloor +\| robot +\| +\| passed: coverFloor +\| unverified +\|$/m);
  expect(stderr).toMatch(/1 unsatisfied, 2 unverified, 1 tested.*which is not HEAD's/s);
});

test('check sees a loss below the last commit, from the base of a suite or of a branch, and none from a later main', async () => {
  const box = sandbox();
  const model = 'requirement a; requirement b; part p; satisfy a by p;';
  const check = [process.execPath, join(PROJECT, 'dist/dev-triangle.cjs'), 'sysml', 'check'];
  const repoPath = box.repo({ 'm.sysml': model, '.dev-triangle/verify.json': suiteFile([check]) });
  const base = box.git(repoPath, 'rev-parse', 'HEAD');
  const later = box.commit(repoPath, { 'm.sysml': `${model} satisfy b by p;` });
  box.git(repoPath, 'checkout', '--quiet', base);
  box.commit(repoPath, { 'm.sysml': model.replace('satisfy a by p;', '') });
  const top = await targetOf(repoPath, box.commit(repoPath, { 'README.md': '' }));

  const { stdout } = await box.cli(['sysml', 'check', '--base', later, '--json'], { cwd: repoPath });
  expect(JSON.parse(stdout).lostTraces).toMatchObject([{ id: 'a' }]);
  box.profile();
  const batch = { repoPath, base, ...top, jobId: 'task-batch', attempt: '1', occasion: 'batch' };
  expect((await checkChange(box.runtime(), batch)).failingOutput).toContain('a lost its last satisfier');
});

test('without the optional graph database, indexing says what to install', async () => {
  const box = sandbox();
  const install = join(box.root, 'install');
  cpSync(join(PROJECT, 'dist'), join(install, 'dist'), {
    recursive: true,
    filter: (path) => !/v8cache|\.tmp$/.test(path),
  });
  mkdirSync(join(install, 'node_modules'));
  for (const name of readdirSync(join(PROJECT, 'node_modules')).filter((name) => name !== '@ladybugdb')) {
    symlinkSync(join(PROJECT, 'node_modules', name), join(install, 'node_modules', name), 'junction');
  }
  const args = [join(install, 'dist/dev-triangle.cjs'), 'sysml', 'analyze', OWN_MODEL, '--json'];
  const { exitCode, stdout } = await execa(process.execPath, args, { env: box.env, extendEnv: false, reject: false });
  expect({ exitCode, ...JSON.parse(stdout) }).toMatchObject({ exitCode: 1, code: 'graph_engine_missing' });
});
