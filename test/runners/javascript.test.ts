import { describe, expect, test } from 'vitest';
import { ranToEnd } from '../../src/checks/reports/test-list.ts';
import { failedOnce, linesOf, observe } from '../checks/observe.ts';
import { verify } from '../checks/projects.ts';
import { TOOLS } from './support/tools.ts';

const withScript = (script, files, { command = 'npm test', chooseAgain = undefined, reports = [] } = {}) =>
  observe(
    {
      'package.json': { name: 'example', scripts: { test: script } },
      ...verify(command, { reports }),
      ...files,
    },
    { env: TOOLS, chooseAgain },
  );

const PASSING = { 'test/a.test.js': "it('one', () => {});" };
const WRONG = "it('wrong', () => { throw new Error('two is not three'); });";

describe.each([
  ['vitest', 'vitest run --globals', /Tests +1 failed \| 3 passed \| 1 skipped/],
  ['jest', 'jest', /Tests: +1 failed, 1 skipped, 3 passed/],
  ['mocha', 'mocha', /3 passing.*\n +1 pending\n +1 failing/],
])('%s', (runner, script, summary) => {
  test('lists each test, keeps its usual output, and gives a failure that the script swallows', async () => {
    const files = {
      ...PASSING,
      'test/b.test.js': `describe('outer', () => { it('same', () => {}); it('same', () => {}); it.skip('later', () => {}); ${WRONG} });`,
    };
    const { lines, list, run, log, reruns } = await withScript(`${script} || true`, files, { chooseAgain: failedOnce });
    const ofSecondFile = [
      'passed test/b.test.js outer > same',
      'passed test/b.test.js outer > same #2',
      'skipped test/b.test.js outer > later',
      'failed test/b.test.js outer > wrong',
    ];
    expect(lines).toEqual(['passed test/a.test.js one', ...ofSecondFile]);
    expect(list.tests[4]).toMatchObject({
      runner,
      message: expect.stringMatching(/two is not three\n.*test\/b.test.js:1/),
    });
    expect([run.outcome, ranToEnd(list)]).toEqual(['checks_failed', true]);
    expect(log).toMatch(summary);
    // mocha's files share a process, so one of them alone may behave differently.
    expect(linesOf(reruns[0])).toEqual(runner === 'mocha' ? lines : ofSecondFile);
  });

  test('names a file that fails to load', async () => {
    const { gaps, run } = await withScript(script, { ...PASSING, 'test/b.test.js': "require('./missing.js');" });
    expect(gaps).toEqual(['load_failed test/b.test.js']);
    expect(run.failingOutput).toContain('missing.js');
  });

  test('does not pass a run that the code under test ends with 0', async () => {
    const files = { 'test/a.test.js': `it('one', () => {}); it('exits', () => process.exit(0)); ${WRONG}` };
    expect((await withScript(script, files)).run.outcome).toBe('checks_failed');
  });

  test('tells of a hook that fails', async () => {
    const hook = runner === 'mocha' ? 'after' : 'afterAll';
    const files = {
      'test/a.test.js': `describe('s', () => { ${hook}(() => { throw new Error('in a hook'); }); it('t', () => {}); });`,
    };
    const { gaps, run } = await withScript(`${script} || true`, files);
    expect(gaps).toEqual(['error test/a.test.js']);
    expect(run.failingOutput).toContain('in a hook');
  });

  test('leaves alone a runner that a test starts, and a question about its version', async () => {
    const { lines, run } = await withScript(`${runner} --version && ${script}`, {
      'fixture/failing.js': WRONG,
      'test/a.test.js': `it('starts mocha', function () {
        this?.timeout?.(0);
        if (require('child_process').spawnSync('mocha', ['fixture']).status !== 1) throw new Error('it should fail');
      }, 100000);`,
    });
    expect([run.outcome, lines]).toEqual(['passed', ['passed test/a.test.js starts mocha']]);
  });
});

describe("a project's own reporters still write their reports, which are not counted twice", () => {
  const CUSTOM = "module.exports = class { onRunComplete() { require('fs').writeFileSync('out.xml', 'written'); } };";
  const VITEST_CONFIG =
    "export default { test: { globals: true, reporters: ['dot', ['junit', { outputFile: 'out.xml' }]] } };";
  test.each([
    ['vitest run', { 'vitest.config.mjs': VITEST_CONFIG }],
    ['vitest run --globals --reporter junit --outputFile=out.xml', {}],
    ['jest --json --outputFile=out.xml', {}],
    ['jest', { 'jest.config.json': { reporters: ['./custom.js'] }, 'custom.js': CUSTOM }],
    ['mocha --reporter xunit --reporter-option output=out.xml', {}],
    [
      'node --test --test-reporter=junit --test-reporter-destination=out.xml',
      { 'test/a.test.js': "require('node:test')('one', () => {});" },
    ],
  ])('%s', async (script, files) => {
    const { lines, run } = await withScript(
      `${script} && test -s out.xml`,
      { ...PASSING, ...files },
      { reports: ['out.xml'] },
    );
    expect([run.outcome, lines]).toEqual(['passed', ['passed test/a.test.js one']]);
  });
});

describe('the list gets through', () => {
  test.each([
    ['pnpm', 'pnpm test', 'mocha', {}],
    ['yarn', 'yarn test', 'jest', {}],
    [
      'make and a shell script',
      'make check',
      '',
      { Makefile: 'check:\n\tsh run.sh\n', 'run.sh': 'vitest run --globals' },
    ],
    ['a coverage tool', 'npm test', 'c8 mocha', {}],
    ["jest's coverage", 'npm test', 'jest --coverage', {}],
    ['a script that sets NODE_OPTIONS', 'npm test', 'NODE_OPTIONS=--experimental-vm-modules jest', {}],
    ['a mocha that starts node again, and runs in parallel', 'npm test', 'mocha --expose-gc --parallel', {}],
    ['a mocha whose last hook exits', 'npm test', 'mocha', { 'test/z.js': 'after(() => process.exit(0));' }],
    [
      'a jest whose teardown exits',
      'npm test',
      'jest --globalTeardown ./end.js',
      { 'end.js': 'module.exports = () => process.exit(0);' },
    ],
  ])('%s', async (_title, command, script, files) => {
    const { lines, run } = await withScript(script, { ...PASSING, ...files }, { command });
    expect([run.outcome, lines]).toEqual(['passed', ['passed test/a.test.js one']]);
  });

  test('workspaces with a runner each', async () => {
    const workspace = (name, script) => ({
      [`packages/${name}/package.json`]: { name, scripts: { test: script } },
      [`packages/${name}/test/a.test.js`]: PASSING['test/a.test.js'],
    });
    const { lines } = await withScript('', {
      'package.json': { workspaces: ['packages/*'], scripts: { test: 'npm test --workspaces' } },
      ...workspace('api', 'jest'),
      ...workspace('cli', 'mocha'),
      ...workspace('web', 'vitest run --globals'),
    });
    expect(lines).toEqual(['api', 'cli', 'web'].map((name) => `passed packages/${name}/test/a.test.js one`));
  });
});

test("vitest's unhandled rejection is a failure outside any test", async () => {
  const source = "it('t', async () => { Promise.reject(new Error('lost')); await new Promise(setImmediate); });";
  const { gaps, list } = await withScript('vitest run --globals', { 'a.test.js': source });
  expect([gaps, ranToEnd(list)]).toEqual([['error'], false]);
});

test.each(['vitest run --globals --bail 1', 'jest --bail -i', 'mocha --bail'])(
  '%s does not run to its end',
  async (script) => {
    const source = `${WRONG} it('next', () => {});`;
    const { list } = await withScript(script, { 'test/a.test.js': source, 'test/b.test.js': source });
    expect(list.tests.map(({ outcome }) => outcome)).toContain('failed');
    expect(ranToEnd(list)).toBe(false);
  },
);
