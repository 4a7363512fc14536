import { expect, test } from 'vitest';
import { sandbox } from '../support/index.ts';
import { controlPlane, delegated, settled, suiteFile } from '../support/tasks.ts';

const HEAD = "const test = require('node:test');\nconst assert = require('node:assert');\n";
const tests = (...names) =>
  HEAD + names.map((name) => `\ntest('${name}', () => {\n  assert.ok(require('../${name}.js'));\n});\n`).join('');
const part = 'module.exports = 1;\n';
const files = {
  'old.js': part,
  'mid.js': part,
  'test/all.test.js': tests('old', 'mid'),
  '.dev-triangle/verify.json': suiteFile(['node --test test/']),
};
const adding = {
  write: { 'new.js': part, 'test/all.test.js': tests('new', 'old', 'mid'), 'test/new.test.js': tests('new') },
};

async function landed(...laterTurns) {
  const plane = await controlPlane(sandbox(), { files, work: [adding, ...laterTurns] });
  const { id } = await delegated(plane.server, plane.repo, { land: 'auto' });
  const undo = async () => settled(plane.server, (await plane.box.cli(['undo', id])).stdout.trim());
  return { ...plane, id, undo };
}

test('an undo lands by itself with the tests that the task added, keeps later work, and is made once', async () => {
  const { box, repo, server, worker, id, undo } = await landed();
  box.commit(repo, { 'late.js': part, 'test/all.test.js': tests('new', 'old', 'mid', 'late') });
  const [one, other] = await Promise.all([undo(), undo()]);
  expect(one).toMatchObject({ id: other.id, status: 'LANDED', risks: [], undoes: id });
  expect((await undo()).id).toBe(one.id);
  const undone = await settled(server, id);
  expect(undone.undoneBy).toBe(one.id);
  expect(box.git(repo, 'ls-files', '*.js').split('\n')).toEqual(['late.js', 'mid.js', 'old.js', 'test/all.test.js']);
  expect(box.git(repo, 'show', 'main:test/all.test.js')).toBe(tests('old', 'mid', 'late').trimEnd());
  expect(box.git(repo, 'log', '-1', '--format=%b')).toContain(`This reverts commit ${undone.commit}.`);
  expect(worker.runs()).toHaveLength(1);
  box.git(repo, 'reset', '--quiet', '--hard', 'HEAD^');
  expect(JSON.parse((await box.cli(['undo', id, '--json'])).stdout).code).toBe('no_longer_landed');
});

test("a conflict goes to the worker, who may not drop a later commit's test", async () => {
  const { box, repo, worker, undo } = await landed({ write: { 'test/new.test.js': null } });
  const tip = box.commit(repo, { 'late.js': part, 'test/new.test.js': tests('new', 'late') });
  const card = await undo();
  expect(worker.runs()[1].prompt).toContain('conflicts with it in test/new.test.js');
  expect(card).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'checks_weakened' });
  expect(card.detail).toMatch(/^The change leaves out a test that ran before: [^,]*late/);
  expect(box.git(repo, 'rev-parse', 'main')).toBe(tip);
});

test('a revert that breaks later work waits, and what is not on the branch cannot be undone', async () => {
  const { box, repo, id, undo } = await landed();
  const refusal = async (jobId) => JSON.parse((await box.cli(['undo', jobId, '--json'])).stdout).code;
  box.git(repo, 'reset', '--quiet', '--hard', 'HEAD^');
  expect(await refusal(id)).toBe('no_longer_landed');
  box.git(repo, 'reset', '--quiet', '--hard', 'ORIG_HEAD');
  box.commit(repo, { 'old.js': "module.exports = require('./new.js');\n" });
  const card = await undo();
  expect(card).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'checks_failed', rounds: 1 });
  expect(await refusal(card.id)).toBe('wrong_status');
});
