import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  clampFiles,
  fileOf,
  HALVES,
  HIGH,
  is,
  LOW,
  RED,
  RIGHT,
  setLuck,
  TESTS,
  testOf,
  WAVERS,
  WRONG,
  withHalf,
} from '../checks/clamp.ts';
import { sandbox } from '../support/index.ts';
import { controlPlane, delegated, PASS, settled } from '../support/tasks.ts';

const harmless = { write: { 'src/clamp.js': `// Clamps.\n${RIGHT}` } };

test("a repair is told the failed test's own message, and may not delete that test", async () => {
  const work = [
    { write: { 'src/clamp.js': withHalf('value * 2'), [TESTS]: fileOf(LOW, HIGH, HALVES) } },
    { write: { [TESTS]: fileOf(LOW, HIGH) } },
  ];
  const { server, repo, worker } = await controlPlane(sandbox(), { files: clampFiles(), work });
  const card = await delegated(server, repo);
  expect(card).toMatchObject({
    reason: 'checks_weakened',
    rounds: 2,
    detail: expect.stringContaining('earlier round: halves'),
  });
  expect(worker.runs()[1].prompt).toMatch(/halves \(test\/clamp.test.js.*16 == 4/s);
  expect(worker.runs()[1].prompt).not.toMatch(/raises|# pass/);
});

test('a red base costs no repair, and once it is mended a recheck needs no agent', async () => {
  const options = { files: clampFiles([LOW, RED]), work: [harmless], review: [PASS] };
  const { box, server, repo, worker, verifier } = await controlPlane(sandbox(), options);
  const { id: jobId, ...card } = await delegated(server, repo);
  expect(card).toMatchObject({ reason: 'base_failing', risks: ['base_failing'], rounds: 1 });
  expect(card.checks.tests.summary).toBe('1 passed · 1 failing on the base too');
  expect((await server.fail('task_land', { jobId })).code).toBe('risks_not_accepted');
  expect((await server.fail('task_reply', { jobId, recheck: true, message: 'Go' })).code).toBe('invalid_arguments');

  box.commit(repo, { 'src/clamp.js': `// Another note.\n${RIGHT}` });
  await server.call('task_reply', { jobId, recheck: true });
  expect(await settled(server, jobId)).toMatchObject({
    reason: 'conflict',
    detail: expect.stringContaining('src/clamp.js'),
  });

  const tip = box.commit(repo, { 'src/clamp.js': RIGHT, [TESTS]: fileOf(LOW) });
  const { stdout } = await box.cli(['reply', jobId, '--recheck', '--wait', '--json']);
  expect(JSON.parse(stdout).job).toMatchObject({ status: 'VERIFIED', diff: { base: tip } });
  expect([worker.runs().length, verifier.runs().length]).toEqual([1, 1]);
});

test('a verified task lands though a test wavers on the way, and its tree is known as the next base', async () => {
  const { box, server, repo } = await controlPlane(sandbox(), { files: clampFiles([LOW, WAVERS]), work: [harmless] });
  const { id: jobId } = await delegated(server, repo);
  box.commit(repo, { 'README.md': 'The branch has moved.' });
  setLuck(box, 'F');
  const { job } = await server.call('task_land', { jobId });
  expect(job).toMatchObject({
    status: 'LANDED',
    checks: { tests: { named: [{ what: 'flaky_on_base', name: 'wavers' }] } },
  });

  box.commit(repo, { 'src/clamp.js': `// Next.\n${RIGHT}` });
  setLuck(box, '.F');
  const next = await box.cli(['verify', 'HEAD', '--base', 'HEAD~1', '-C', repo]);
  expect([next.exitCode, readFileSync(join(box.root, 'luck'), 'utf8')]).toEqual([0, 'F']);
});

test('an intended change of behaviour needs no second decision, and is shown to all who read', async () => {
  const work = [{ write: { 'src/clamp.js': WRONG, [TESTS]: fileOf(LOW, testOf('lowers', is(15, 15))) } }];
  const { box, server, repo, worker, verifier } = await controlPlane(sandbox(), {
    files: clampFiles(),
    work,
    review: [PASS],
  });
  const card = await delegated(server, repo, { mayChangeTests: ['lowers'] });
  expect(card).toMatchObject({
    status: 'VERIFIED',
    checks: { tests: { named: [{ before: HIGH.trim(), allowed: true }] } },
  });
  expect(worker.runs()[0].prompt).toMatch(/may be altered.*- lowers/s);
  expect(verifier.runs()[0].prompt).toMatch(
    /lowers \(test\/clamp.test.js\): with other expectations.*10\), 10.*10\), 15/s,
  );
  const { stdout } = await box.cli(['show', card.id]);
  expect(stdout).toContain(`│ -   ${is(15, 10)}\n  │ +   ${is(15, 15)}`);
});
