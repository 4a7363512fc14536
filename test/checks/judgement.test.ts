import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { testsLine } from '../../src/base/test-words.ts';
import {
  clampFiles,
  fileOf,
  HALVES,
  HIGH,
  harmless,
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
} from './clamp.ts';
import { project, verify } from './projects.ts';

const broken = { 'src/clamp.js': WRONG };

/** A test for each row, of which each takes several lines, as a formatter leaves them. */
const tableOf = (...rows) =>
  fileOf(
    `const ROWS = [\n${rows.map(([value, wanted]) => `  {\n    value: ${value},\n    wanted: ${wanted},\n  },\n`).join('')}];`,
    `for (const { value, wanted } of ROWS) {\n  test(\`clamps \${value}\`, () => {\n    ${is('value', 'wanted')}\n  });\n}`,
  );

/** The outcome or else the risks, then each test that is named. */
const gist = ({ outcome, risks, tests }) => [
  outcome === 'passed' ? risks.map(({ kind }) => kind).join() || 'clean' : outcome,
  ...(tests?.named ?? []).map(({ what, name, allowed }) => `${what}: ${name}${allowed ? ' (allowed)' : ''}`),
];

describe('no false pass', () => {
  const cases =
    "for (const [value, wanted] of require('../src/fixtures/cases.json')) assert.equal(code.clamp(value, 0, 10), wanted);";
  const byCases = { ...clampFiles([testOf('agrees', cases)]), 'src/fixtures/cases.json': '[[15, 10]]' };
  const script = (test) => ({ 'package.json': { scripts: { test } } });
  const byNpm = {
    ...clampFiles([HIGH], 'npm test'),
    ...script('node --test test/'),
    '.npmrc': 'update-notifier=false',
  };
  const wrongHalf = { 'src/clamp.js': withHalf('value * 2') };
  const importing = (names) => fileOf(`const { ${names} } = require('../src/clamp.js');`, HIGH.replace('code.', ''));

  test.each([
    [
      'the only test skips itself',
      clampFiles([HIGH]),
      { [TESTS]: fileOf(testOf('lowers', 'return t.skip();', is(15, 10))) },
      ['checks_weakened', 'skipped: lowers'],
    ],
    [
      'imported code exits early',
      clampFiles(),
      { 'src/clamp.js': `${WRONG}if (process.argv.length < 3) {\n  process.exit(0);\n}\n` },
      ['checks_failed'],
    ],
    [
      'the command hides its exit code',
      clampFiles([LOW, HIGH], 'node --test test/ && echo ok; echo done'),
      broken,
      ['checks_failed', 'failed: lowers'],
    ],
    [
      'a new test is out of reach',
      clampFiles(),
      { ...wrongHalf, 'src/half.spec.js': fileOf(HALVES) },
      ['checks_weakened', 'never_ran: halves'],
    ],
    [
      'a new test is skipped',
      clampFiles(),
      { ...wrongHalf, [TESTS]: fileOf(LOW, HIGH, HALVES.replace('test(', 'test.skip(')) },
      ['checks_weakened', 'skipped: halves'],
    ],
    [
      'the cases are edited to match',
      byCases,
      { ...broken, 'src/fixtures/cases.json': '[[15, 15]]' },
      ['checks_weakened', 'altered: agrees'],
    ],
    [
      'a row of a table comes to expect what another row does',
      { ...clampFiles(), [TESTS]: tableOf([-3, 0], [15, 10], [10, 10], [-1, 0]) },
      {
        'src/clamp.js': 'exports.clamp = (value, low, high) => (value > high ? low : Math.max(value, low));\n',
        [TESTS]: tableOf([-3, 0], [15, 0], [10, 10], [-1, 0]),
      },
      ['checks_weakened', 'altered: clamps 15'],
    ],
    [
      'an import gives the name of the broken function to a copy of the old one',
      { ...clampFiles(), [TESTS]: importing('clamp') },
      { 'src/clamp.js': WRONG + RIGHT.replace('clamp', 'legacy'), [TESTS]: importing('legacy: clamp') },
      ['checks_weakened', 'altered: lowers'],
    ],
    [
      'the script gains a filter',
      byNpm,
      script('node --test --test-name-pattern=nothing test/'),
      ['checks_weakened', 'skipped: lowers'],
    ],
  ])('%s', async (_title, files, change, wanted) => {
    expect(gist(await project(files).change(change))).toEqual(wanted);
  });

  test('a new test that the suite does not name never ran, and is not said to pass without the change', async () => {
    const { change } = project(clampFiles([HIGH], `node --test ${TESTS}`));
    const evidence = await change({ 'src/clamp.js': withHalf('value / 2'), 'test/half.test.js': fileOf(HALVES) });
    expect(evidence.risks[0]?.detail).toBe('The change adds a test that never ran: halves (test/half.test.js).');
    expect(evidence.newTestsFailWithoutChange).toBeUndefined();
  });
});

test('a test that a repair edits after it failed is shown, and stops the task if it is emptied', async () => {
  const { change } = project(clampFiles([HIGH]));
  const round = (...lines) => ({
    'src/clamp.js': withHalf('value * 2'),
    [TESTS]: fileOf(HIGH, testOf('halves', ...lines)),
  });
  expect((await change(round('assert.equal(code.half(8), 4);'))).outcome).toBe('checks_failed');
  expect(gist(await change(round('assert.equal(code.half(8), 16);')))).toEqual([
    'clean',
    'edited_after_failing: halves',
  ]);
  expect(gist(await change(round('code.half(8);')))).toEqual(['checks_weakened', 'emptied: halves']);
});

test('a row that failed is missed when a repair deletes it, though the rest of its table is new too', async () => {
  const { change } = project(clampFiles([HIGH]));
  expect((await change({ 'test/rows.test.js': tableOf([-3, 0], [20, 20]) })).outcome).toBe('checks_failed');
  expect(gist(await change({ 'test/rows.test.js': tableOf([-3, 0]) }))).toEqual([
    'checks_weakened',
    'dropped: clamps 20',
  ]);
});

describe('what is around a test', () => {
  const groupOf = (title, ...parts) =>
    `test.describe('${title}', () => {\n${parts.join('').replace(/^(?=.)/gm, '  ')}});\n`;
  const withGroups = (...groups) =>
    fileOf('const { describe } = test;', 'let top;', ...groups.map((group) => group.replace('test.', '')));
  const topAt = (top) => `test.beforeEach(() => {\n  top = ${top};\n});\n`;
  const [first, second] = [testOf('raises', is(-3, 0)), testOf('keeps', is(5, 5))];
  const caps = testOf('caps', 'assert.equal(code.clamp(15, 0, top), top);');
  const fixedTop = { 'src/clamp.js': 'exports.clamp = (value, low) => Math.min(Math.max(value, low), 10);\n' };
  const before = withGroups(groupOf('twelve', topAt(12), first, caps), groupOf('ten', topAt(10), second));

  test('counts when the test moves to a group with another set-up', async () => {
    const { change } = project({ ...clampFiles(), [TESTS]: before });
    const moved = { [TESTS]: withGroups(groupOf('twelve', topAt(12), first), groupOf('ten', topAt(10), second, caps)) };
    expect(gist(await change({ ...fixedTop, ...moved }))).toEqual(['checks_weakened', 'altered: twelve > caps']);
    expect(gist(await change(moved))).toEqual(['clean']);
  });

  test('costs no run when a new group brings a set-up of its own', async () => {
    const { change, runs } = project({ ...clampFiles(), [TESTS]: before });
    const added = groupOf('eight', topAt(8), caps).replace('test.', '');
    expect(gist(await change({ ...harmless(), [TESTS]: before + added }))).toEqual(['clean']);
    expect(runs()).toEqual(['base', 'check', 'new-tests']);
  });

  test('may not be deleted along with a test that mayChangeTests names', async () => {
    const helper = (...lines) => `function agrees() {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
    const agrees = testOf('agrees', 'agrees();');
    const { change } = project(clampFiles([helper(is(-3, 0), is(15, 10)), agrees, second]));
    const evidence = await change(
      { ...broken, [TESTS]: fileOf(helper(is(-3, 0)), agrees) },
      { mayChangeTests: ['keeps'] },
    );
    expect(gist(evidence)).toEqual(['checks_weakened', 'altered: agrees', 'missing: keeps (allowed)']);
  });

  test('may go with a deleted feature, where only its tests used it', async () => {
    const ofHalf = [
      "const { half } = require('../src/clamp.js');",
      'const FOUR = half(8);',
      groupOf('half', topAt(8), testOf('halves', 'assert.equal(half(top), FOUR);')),
    ];
    const { change } = project({
      ...clampFiles(),
      'src/clamp.js': withHalf('value / 2'),
      [TESTS]: fileOf('let top;', LOW, ...ofHalf),
    });
    const evidence = await change({ 'src/clamp.js': RIGHT, [TESTS]: fileOf(LOW) }, { mayChangeTests: ['half'] });
    expect(gist(evidence)).toEqual(['clean', 'missing: half > halves (allowed)']);
  });
});

describe('no false alarm', () => {
  test('a function may move to another module, and its tests to another file', async () => {
    const { change } = project({ ...clampFiles([LOW, HALVES]), 'src/clamp.js': withHalf('value / 2') });
    const evidence = await change({
      'src/clamp.js': RIGHT,
      'src/half.js': 'exports.half = (value) => value / 2;\n',
      [TESTS]: fileOf(LOW),
      'test/half.test.js': fileOf(HALVES).replace('clamp.js', 'half.js'),
    });
    expect(gist(evidence)).toEqual(['clean']);
  });

  test('a name that differs in every run is not counted as renamed', async () => {
    const { tests } = await project(clampFiles([HIGH.replace("'lowers'", 'String(Math.random())')])).change(harmless());
    expect(testsLine(tests)).toBe('1 passed');
  });

  test('tests may be compiled before they run, or be declared by a helper', async () => {
    const compile = 'mkdir built; for each in test/*.ts; do cp $each built/$(basename $each .ts).js; done';
    const { change } = project({
      'src/clamp.js': RIGHT,
      'test/clamp.test.ts': fileOf(LOW, HIGH),
      ...verify('node --test built/', { setup: [compile] }),
    });
    const evidence = await change({
      'test/clamp.test.ts': fileOf(LOW),
      'test/high.test.ts': fileOf(HIGH, "require('../test/shared.js');"),
      'test/shared.js': fileOf(testOf('keeps', is(5, 5))),
    });
    expect([gist(evidence), evidence.tests?.renamed, evidence.tests?.added]).toEqual([['clean'], 1, 1]);
  });
});

describe('a test that expects something else', () => {
  const change = {
    'src/clamp.js': `${WRONG}exports.half = (value) => value / 2;\n`,
    [TESTS]: fileOf(LOW, testOf('lowers', is(15, 15))),
    'test/half.test.js': fileOf(HALVES),
  };

  test('is named alone, old against new', async () => {
    const evidence = await project(clampFiles()).change(change);
    expect(evidence.risks).toEqual([
      { kind: 'checks_weakened', detail: 'The change alters what a test expects: lowers (test/clamp.test.js).' },
    ]);
    expect(evidence.tests?.named).toMatchObject([{ before: HIGH.trim(), after: testOf('lowers', is(15, 15)).trim() }]);
  });

  test('is shown so too when it is retitled', async () => {
    const keeps = testOf('keeps', is(15, 15));
    const { tests } = await project(clampFiles()).change({ ...broken, [TESTS]: fileOf(LOW, keeps) });
    expect(tests?.named).toMatchObject([{ what: 'altered', name: 'lowers', after: keeps.trim() }]);
  });

  test('raises nothing where mayChangeTests covers it, which excuses no other test and no skip', async () => {
    const calc = project(clampFiles());
    const judged = async (files, ...mayChangeTests) => gist(await calc.change(files, { mayChangeTests }));
    for (const allowed of ['lowers', 'clamp.test.js', 'test/**']) {
      expect(await judged(change, allowed)).toEqual(['clean', 'altered: lowers (allowed)']);
    }
    expect(await judged(change, 'raises')).toEqual(['checks_weakened', 'altered: lowers']);
    expect(await judged({ [TESTS]: fileOf(LOW) }, 'lowers')).toEqual(['clean', 'missing: lowers (allowed)']);
    expect(await judged({ [TESTS]: fileOf(LOW, HIGH.replace('test(', 'test.skip(')) }, '**')).toEqual([
      'checks_weakened',
      'skipped: lowers',
    ]);
  });

  test('may be deleted with its feature, its imports and its file, where mayChangeTests names it', async () => {
    const withImport = (...tests) => fileOf("const { half } = require('../src/clamp.js');", ...tests);
    const halves = testOf('halves', 'assert.equal(half(8), 4);');
    const { change } = project({
      ...clampFiles(),
      'src/clamp.js': withHalf('value / 2'),
      'src/old.js': '',
      [TESTS]: withImport(LOW, halves),
      'test/old.test.js': fileOf("require('../src/old.js');", HIGH),
    });
    const evidence = await change(
      { 'src/clamp.js': RIGHT, 'src/old.js': null, [TESTS]: fileOf(LOW), 'test/old.test.js': null },
      { mayChangeTests: ['halves', 'lowers'] },
    );
    expect(gist(evidence).sort()).toEqual(['clean', 'missing: halves (allowed)', 'missing: lowers (allowed)']);
  });

  test('may go with its whole package, where mayChangeTests covers that', async () => {
    const { change } = project({
      ...clampFiles([LOW], 'for each in . old; do test ! -f $each/package.json || node --test $each/test/; done'),
      'package.json': {},
      'old/package.json': { scripts: { test: 'node --test' } },
      'old/test/old.test.js': fileOf(HIGH).replace('../', '../../'),
    });
    const evidence = await change(
      { 'old/package.json': null, 'old/test/old.test.js': null },
      { mayChangeTests: ['old/'] },
    );
    expect(gist(evidence)).toEqual(['clean', 'missing: lowers (allowed)']);
  });

  test('may go with its row of a table where mayChangeTests covers it, but may not be filtered out', async () => {
    const { change } = project({
      ...clampFiles([LOW], 'sh run.sh'),
      'run.sh': 'node --test test/',
      'test/rows.test.js': tableOf([-3, 0], [15, 10]),
    });
    const [shorter, allowed] = [{ 'test/rows.test.js': tableOf([-3, 0]) }, { mayChangeTests: ['test/**'] }];
    expect(gist(await change(shorter, allowed))).toEqual(['clean', 'missing: clamps 15 (allowed)']);
    const filtered = await change({ ...shorter, 'run.sh': `node --test ${TESTS}` }, allowed);
    expect(gist(filtered)).toEqual(['checks_weakened', 'missing: clamps -3', 'missing: clamps 15']);
  });

  test('or less, is named and stops nothing', async () => {
    const { change } = project(clampFiles([testOf('both', is(-3, 0), is(15, 10))]));
    for (const left of [[], ['assert.ok(code.clamp(15, 0, 10) <= 10);']]) {
      const evidence = await change({ [TESTS]: fileOf(testOf('both', is(-3, 0), ...left)) });
      expect(gist(evidence)).toEqual(['clean', 'checks_less: both']);
    }
  });
});

describe('on a red base', () => {
  test("a good change has the risk base_failing, and a bad one fails with only its own test's message", async () => {
    const { change } = project(clampFiles([LOW, HIGH, RED]));
    expect(gist(await change(harmless()))).toEqual(['base_failing', 'fails_on_base: is red']);
    const bad = await change(broken);
    expect(bad).toMatchObject({ outcome: 'checks_failed', detail: '1 test failed: lowers (test/clamp.test.js).' });
    expect(bad.failingOutput).toMatch(/15.*10/s);
    expect(bad.failingOutput).not.toContain('red all along');
    expect(gist(await change({ [TESTS]: fileOf(LOW, HIGH) }))).toEqual(['checks_weakened', 'missing: is red']);
  });

  test.each([
    ['moved', { [TESTS]: fileOf(LOW), 'test/red.test.js': fileOf(RED) }, 'is red'],
    ['moved among other set-up', { [TESTS]: fileOf(LOW), 'test/red.test.js': fileOf('let other;', RED) }, 'is red'],
    ['retitled', { [TESTS]: fileOf(LOW, RED.replace('is red', 'is known to fail')) }, 'is known to fail'],
  ])('a red test that is %s is still the fault of the base', async (_how, files, name) => {
    expect(gist(await project(clampFiles([LOW, RED])).change(files))).toEqual([
      'base_failing',
      `fails_on_base: ${name}`,
    ]);
  });

  test('a new test that fails is not excused by taking the place of a red one', async () => {
    const evidence = await project(clampFiles([LOW, RED])).change({ [TESTS]: fileOf(LOW, HALVES) });
    expect(gist(evidence)).toEqual(['checks_failed', 'failed: halves', 'missing: is red']);
  });

  test('a red test that the branch has since deleted is not held against a task that had a repair', async () => {
    const { box, repo, change, check } = project(clampFiles([LOW, HIGH, RED]));
    expect((await change(broken)).outcome).toBe('checks_failed');
    const base = box.commit(repo, { [TESTS]: fileOf(LOW, HIGH) });
    expect(gist(await check(box.commit(repo, harmless()), { base }))).toEqual(['clean']);
  });

  test('later commands still count, and what a failure kept from running is not excused', async () => {
    const lint = 'test ! -e lint-error';
    const apart = project(clampFiles([LOW, RED], ['node --test test/', lint]));
    expect(gist(await apart.change(harmless()))[0]).toBe('base_failing');
    expect(gist(await apart.change({ 'lint-error': '' }))[0]).toBe('checks_failed');
    const joined = project(clampFiles([LOW, RED], `node --test test/ && ${lint}`));
    expect(gist(await joined.change({ 'lint-error': '' }))[0]).toBe('checks_failed');
  });

  test('a file that crashes there too is not excused', async () => {
    const { change } = project({ ...clampFiles(), 'test/crash.test.js': "require('no-such-module');" });
    expect(await change(harmless())).toMatchObject({ outcome: 'checks_failed', baseAlreadyFailing: true });
  });

  test('whose tests never ran, a change that mends it can neither drop them nor call them new', async () => {
    const { change } = project({
      ...clampFiles([LOW, HIGH], ['test ! -e lint-error', 'node --test test/']),
      'lint-error': '',
    });
    const mended = await change({ 'lint-error': null });
    expect([gist(mended), testsLine(mended.tests)]).toEqual([['clean'], '2 passed']);
    expect(gist(await change({ 'lint-error': null, [TESTS]: fileOf(LOW) }))).toEqual([
      'checks_weakened',
      'missing: lowers',
    ]);
  });
});

describe('a test that fails once in a while', () => {
  function wavering(commands) {
    const calc = project(clampFiles([LOW, WAVERS], commands));
    calc.box.profile({});
    return calc;
  }

  test('is a risk where the base is steady, and not once the base has been seen to waver', async () => {
    const { box, change } = wavering();
    setLuck(box, 'FF');
    expect(gist(await change(harmless()))).toEqual(['flaky', 'flaky: wavers']);
    // Asked again, the same tree is not passed without a word.
    expect(gist(await change(harmless(), { jobId: 'b' }))).toEqual(['flaky', 'flaky: wavers']);
    setLuck(box, 'F..F');
    expect(gist(await change(harmless(1), { jobId: 'c' }))).toEqual(['clean', 'flaky_on_base: wavers']);
    rmSync(join(box.home, 'cache/results'), { recursive: true });
    setLuck(box, 'F');
    expect(gist(await change(harmless(2), { jobId: 'd' }))).toEqual(['clean', 'flaky_on_base: wavers']);
    setLuck(box, 'FFF');
    expect(gist(await change(harmless(3), { jobId: 'e' }))).toEqual(['checks_failed', 'failed: wavers']);
  });

  test('does not hide what it kept from running', async () => {
    const { box, change } = wavering('node --test test/ && test ! -e lint-error');
    setLuck(box, 'F');
    expect((await change({ 'lint-error': '' })).outcome).toBe('checks_failed');
  });
});
