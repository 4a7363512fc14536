import { expect, test } from 'vitest';
import { ranToEnd } from '../../src/checks/reports/test-list.ts';
import { failedOnce, linesOf, observe } from './observe.ts';
import { verify } from './projects.ts';

const HEAD =
  "const { test, describe, it, before, after } = require('node:test'); const assert = require('node:assert');\n";
const PASSING = { 'test/a.test.js': `${HEAD}test('one', () => {});` };

test("lists each test with its suites, and leaves node's own output as it is", async () => {
  const { lines, list, run, log } = await observe({
    ...verify('node --test --test-reporter=tap || true'),
    'test/helper.js': '',
    'test/plain.test.js': "require('node:assert').ok(true);",
    'test/a.test.js': `${HEAD}describe('outer', () => { describe('inner', () => { it('same', () => {}); it('same', () => {}); }); });
      test('wrong', () => assert.equal(1, 2, 'not ghp_${'a1B2'.repeat(9)} ' + 'x'.repeat(9000)));
      test('skips', (t) => t.skip());
      test('later', { todo: true }, () => assert.fail());
      describe.skip('left out', () => { it('inside', () => {}); });
      test('parent', async (t) => { await t.test('child', () => {}); });`,
  });
  expect(lines).toEqual([
    'passed test/a.test.js outer > inner > same',
    'passed test/a.test.js outer > inner > same #2',
    'failed test/a.test.js wrong',
    'skipped test/a.test.js skips',
    'skipped test/a.test.js later',
    'skipped test/a.test.js left out',
    'passed test/a.test.js parent > child',
    'passed test/a.test.js parent',
    'passed test/plain.test.js plain.test.js',
  ]);
  expect(list.tests[2]).toMatchObject({
    line: 3,
    message: expect.stringMatching(/^AssertionError.*not \[REDACTED] x{1000,1500}…$/),
  });
  expect(run).toMatchObject({ outcome: 'checks_failed', detail: '1 test failed: wrong.' });
  expect(run.failingOutput).toMatch(/^wrong \(test\/a.test.js:3\)\nAssertionError/);
  expect(ranToEnd(list)).toBe(true);
  expect(log).toMatch(/^TAP version 13\n[\s\S]*^# fail 1$/m);
});

test('tells a file that is broken or cut short from one that ends itself', async () => {
  const { gaps, list, run } = await observe({
    ...verify('node --test'),
    'exits.js': 'process.exit(0);',
    'test/at-import.test.js': `require('../exits.js');\n${HEAD}test('never', () => {});`,
    'test/broken.test.mjs': "import 'node:test'; import '../missing.js';",
    'test/hook.test.js': `${HEAD}describe('s', () => { after(() => { throw new Error('in a hook'); }); it('t', () => {}); });`,
    'test/in-test.test.js': `${HEAD}test('exits', () => require('../exits.js')); test('never', () => {});`,
    'test/killed.test.js': `${HEAD}test('dies', () => process.kill(process.pid, 'SIGKILL'));`,
    'test/own-exit.test.js': `${HEAD}test('t', () => {}); after(() => process.exit(0));`,
    'test/own-guard.test.js': `${HEAD}if (!process.env.DATABASE) process.exit(0); test('t', () => {});`,
  });
  expect(gaps.sort()).toEqual([
    'ended_early test/at-import.test.js',
    'ended_early test/in-test.test.js',
    'ended_early test/killed.test.js',
    'error test/hook.test.js',
    'load_failed test/broken.test.mjs',
  ]);
  expect(list.gaps.find(({ kind }) => kind === 'load_failed').message).toContain("Cannot find module 'missing.js'");
  expect([run.outcome, ranToEnd(list)]).toEqual(['checks_failed', false]);
});

test('a file that throws between its tests leaves a gap, though one of them has failed already', async () => {
  const body = "test('red', () => { throw new Error('old'); }); throw new Error('midway'); test('never', () => {});";
  const { list } = await observe({
    ...verify('node --test'),
    'test/plain.test.js': HEAD + body,
    'test/own.test.js': `${HEAD}test('throws later', (_t, _done) => setImmediate(() => { throw new Error('its own'); }));`,
    'test/module.test.mjs': `import test from 'node:test'; ${body}`,
    'test/late.test.mjs': `import test from 'node:test'; await ${body}`,
  });
  expect(list.gaps.map(({ file }) => file).sort()).toEqual(
    ['late.test.mjs', 'module.test.mjs', 'plain.test.js'].map((name) => `test/${name}`),
  );
});

test('reaches through a script that sets NODE_OPTIONS, and into a file that is run by itself', async () => {
  const { lines, list } = await observe({
    ...PASSING,
    ...verify(['npm test', 'node b.js', 'true']),
    'package.json': { scripts: { test: 'NODE_OPTIONS=--no-warnings node --test --test-force-exit test/a.test.js' } },
    'b.js': `${HEAD}test('two', () => {});`,
  });
  expect(lines).toEqual(['passed b.js two', 'passed test/a.test.js one']);
  expect(list.commands.map(({ evidence }) => evidence)).toEqual(['list', 'list', 'exit_code']);
  expect(list.gaps).toEqual([]);
});

test('leaves alone a runner that a test starts, and shows that test nothing of ours', async () => {
  const { lines, run } = await observe({
    ...verify('node --test test/a.test.js'),
    'fixture.js': `${HEAD}test('meant to fail', () => assert.fail());`,
    'test/a.test.js': `${HEAD}test('starts a runner', () => {
      const { NODE_TEST_CONTEXT, ...env } = process.env;
      assert.doesNotMatch(JSON.stringify(env), /\\.state.hooks/);
      assert.equal(require('node:child_process').spawnSync('node', ['--test', 'fixture.js'], { env }).status, 1);
    });`,
  });
  expect([run.outcome, lines]).toEqual(['passed', ['passed test/a.test.js starts a runner']]);
});

test('runs a command again without the hooks when they are what broke it', async () => {
  const { run, list } = await observe(verify('test -z "$NODE_OPTIONS" || { echo "refused: $NODE_OPTIONS"; exit 9; }'));
  expect([run.outcome, list.commands[0].evidence]).toEqual(['passed', 'exit_code']);
});

test("adds nothing to node's coverage, where it would count against a threshold", async () => {
  const { log, lines } = await observe({ ...PASSING, ...verify('node --test --experimental-test-coverage') });
  expect(lines).toEqual(['passed test/a.test.js one']);
  expect(log).toMatch(/all files +\| 100.00 \| +100.00 \| +100.00/);
});

test('is no pass when every test is skipped', async () => {
  const { run } = await observe({ ...verify('node --test'), 'a.test.js': `${HEAD}test('t', (t) => t.skip());` });
  expect(run).toMatchObject({ outcome: 'no_checks', detail: expect.stringContaining('skipped every test') });
});

test('goes on after failed tests, stops at any other failure, and runs again only the files that failed', async () => {
  const { list, run, reruns } = await observe(
    {
      ...PASSING,
      ...verify(['node --test', 'echo unused variable; false', 'true']),
      'test/b.test.js': `${HEAD}test('the second time', () => { assert.ok(!require('fs').mkdirSync('seen', { recursive: true })); });`,
    },
    { chooseAgain: failedOnce },
  );
  expect(list.commands).toMatchObject([{ failedOtherwise: false }, { failedOtherwise: true }, { evidence: 'not_run' }]);
  expect(run.failingOutput).toMatch(/^the second time[\s\S]*unused variable$/);
  expect(reruns.map(linesOf)).toEqual([['passed test/b.test.js the second time']]);
  expect(reruns[0].commands.map(({ evidence }) => evidence)).toEqual(['list', 'not_run', 'not_run']);
});

test('runs everything again where narrowing would hide the test', async () => {
  const files = {
    ...verify('node --test all.js'),
    'all.js': "require('./a.test.js');",
    'a.test.js': `${HEAD}test('t', () => assert.fail());`,
  };
  expect((await observe(files, { chooseAgain: failedOnce })).reruns.map(linesOf)).toEqual([['failed a.test.js t']]);
});
