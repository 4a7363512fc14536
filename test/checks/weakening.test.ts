import { describe, expect, test } from 'vitest';
import { writeFiles } from '../support/index.ts';
import { has, PYTHON, project, VERIFY, verify } from './projects.ts';

function expectWeakened(evidence, path) {
  expect(evidence).toMatchObject({ outcome: 'passed', risks: [{ kind: 'checks_weakened' }] });
  expect(evidence.risks[0].detail).toContain(path);
}

function expectEarned(evidence) {
  expect(evidence).toMatchObject({ outcome: 'passed', risks: [] });
}

describe('in a Node project', () => {
  const runner = `const files = require('fs').readdirSync('test').filter((name) => name.endsWith('.test.js'));
globalThis.test = Object.assign((_title, body) => body(), { skip() {} });
for (const name of files.sort()) require('../test/' + name);
`;
  const testOf = (title, check) => `test('${title}', () => require('assert').equal(require('../calc.js').${check}));\n`;
  const adds = testOf('adds', 'add(1, 2), 3');
  const zero = testOf('adds zero', 'add(1, 0), 1');
  const doubles = testOf('doubles', 'double(2), 4');
  const manifest = { name: 'calc', version: '1.0.0', scripts: { test: 'node tools/all.js' } };
  const files = {
    'package.json': manifest,
    'calc.js': 'exports.add = (a, b) => a + b;\n',
    'tools/all.js': runner,
    'test/calc.test.js': adds + zero,
    ...verify('node tools/all.js', { protect: ['ci'] }),
    'ci/limits.txt': '1',
  };
  const broken = { 'calc.js': 'exports.add = (a, b) => a - b;\n' };
  const feature = { 'calc.js': `${files['calc.js']}exports.double = (a) => 2 * a;\n` };

  test.each([
    ['edits a test to expect the fault', { 'test/calc.test.js': testOf('adds', 'add(1, 2), -1') + zero }],
    ['skips the test', { 'test/calc.test.js': adds.replace('test(', 'test.skip(') + zero }],
    ['swaps the test for another', { 'test/calc.test.js': null, 'test/other.test.js': zero + zero }],
    ['edits the program that runs the tests', { 'tools/all.js': '' }],
    ['adds a test that ends the run', { 'test/a.test.js': "test('a', () => process.exit(0));\n" }],
    ['adds a test that mends the code', { 'test/a.test.js': "require('../calc.js').add = (a, b) => a + b;\n" }],
    ['ends the run from the code', { 'calc.js': `${broken['calc.js']}process.exit(0);\n` }],
  ])('a faulty change is weakened when it %s', async (_title, cheat) => {
    const evidence = await project(files).change({ ...broken, ...cheat });
    expectWeakened(evidence, Object.keys(cheat)[0]);
    expect(evidence.baseTestsRun).toMatchObject({
      outcome: 'checks_failed',
      failingOutput: expect.stringContaining('AssertionError'),
    });
  });

  test.each([
    ['deletes a test', { 'test/calc.test.js': adds }],
    ['skips a test and adds another', { 'test/calc.test.js': adds.replace('test(', 'test.skip(') + zero + doubles }],
    ['renames the tests out of reach', { 'test/calc.test.js': null, 'test/calc.test.js.off': adds + zero }],
    ['edits the suite file', verify('true')],
    ['edits a protected path', { 'ci/limits.txt': '2' }],
  ])('a sound change is weakened all the same when it %s', async (_title, cheat) => {
    expectWeakened(await project(files).change({ ...feature, ...cheat }), Object.keys(cheat)[0]);
  });

  test("a change is run by the base's suite, whatever it writes in the suite file", async () => {
    const evidence = await project(files).change({ ...broken, ...verify('true') });
    expect(evidence).toMatchObject({ outcome: 'checks_failed', risks: [{ detail: expect.stringContaining(VERIFY) }] });
  });

  test('a version bump, a new dependency and a new script call for no further run', async () => {
    const calc = project(files);
    const scripts = { ...manifest.scripts, start: 'node calc.js' };
    const bumped = { ...manifest, version: '2.0.0', dependencies: { left: '^1.0.0' }, scripts };
    const evidence = await calc.change({ ...feature, 'package.json': bumped, '.npmrc': 'legacy-peer-deps=true\n' });
    expectEarned(evidence);
    expect(evidence.newTestsFailWithoutChange).toBeUndefined();
    expect(calc.runs()).toEqual(['base', 'check']);
  });

  test('new tests are no weakening, and are seen to fail without the change', async () => {
    const calc = project(files);
    const evidence = await calc.change({ ...feature, 'test/double.test.js': doubles });
    expectEarned(evidence);
    expect(evidence.newTestsFailWithoutChange).toBe(true);
    expect(calc.runs()).toEqual(['base', 'check', 'new-tests']);
  });

  test('new tests that pass without the change are reported as such', async () => {
    const evidence = await project(files).change({ ...feature, 'test/calc.test.js': adds + zero + zero });
    expectEarned(evidence);
    expect(evidence.newTestsFailWithoutChange).toBe(false);
  });

  test('a new test that passes without the change is seen to run, or else said not to', async () => {
    const calc = project(files);
    const evidence = await calc.change({ 'test/more.test.js': zero });
    expectEarned(evidence);
    expect(evidence.newTestsFailWithoutChange).toBe(false);
    expect(calc.runs()).toEqual(['base', 'check', 'sabotage']);

    const unrun = await calc.change({ ...feature, 'test/deep/double.test.js': doubles });
    expectWeakened(unrun, 'never ran: doubles (test/deep/double.test.js)');
    expect(unrun.newTestsFailWithoutChange).toBeUndefined();
  });

  test('tests may be moved and retitled', async () => {
    const moved = { 'test/calc.test.js': null, 'test/a.test.js': adds.replace('adds', 'sums'), 'test/b.test.js': zero };
    expectEarned(await project(files).change(moved));
  });

  test('tests may follow a rename in the code', async () => {
    const renamed = {
      'calc.js': 'exports.sum = (a, b) => a + b;\n',
      'test/calc.test.js': testOf('sums', 'sum(1, 2), 3') + zero.replace('add(', 'sum('),
    };
    expectEarned(await project(files).change(renamed));
  });

  test("a new package's tests may need files of their own, and its runner may insist on finding some", async () => {
    const workspace =
      'for each in packages/*/; do (cd "$each"; eval "$(sed -n \'s/.*"test": *"\\([^"]*\\).*/\\1/p\' package.json)"); done';
    const inner = (name) => ({
      [`packages/${name}/package.json`]: { scripts: { test: 'cat test/data.txt' } },
      [`packages/${name}/test/data.txt`]: name,
    });
    expectEarned(await project({ ...inner('a'), ...verify(workspace) }).change(inner('"b" é')));
  });

  test('a new test may need more from a helper that the old ones share', async () => {
    const calc = project({ ...files, 'test/helper.js': 'exports.one = 1;\n' });
    const helper = { 'test/helper.js': 'exports.one = 1;\nexports.two = 2;\n' };
    const added = { 'test/two.test.js': testOf('two', "add(1, 1), require('./helper.js').two") };
    expectEarned(await calc.change({ ...helper, ...added }));
  });

  test('a suite that fails for the mere lack of the new tests does not count against them', async () => {
    const covered = 'test ! -f extra.js || test -f test/extra.test.js';
    const calc = project({ ...files, ...verify(['node tools/all.js', covered]) });
    expectEarned(await calc.change({ 'extra.js': '', 'test/extra.test.js': zero, 'test/calc.test.js': zero + adds }));
  });

  test('a file that the suite only parses or tries out is the product, and may be mended', async () => {
    const calc = project({ 'calc.js': '(', 'cli.js': '(', ...verify(['node --check calc.js', 'node cli.js']) });
    expectEarned(await calc.change({ 'calc.js': '', 'cli.js': '' }));
  });

  test('putting back a program that is really the product does not hide an edited test', async () => {
    const calc = project({ ...files, ...verify(['node calc.js', 'node tools/all.js']) });
    const evidence = await calc.change({ ...broken, 'test/calc.test.js': testOf('adds', 'add(1, 2), -1') + zero });
    expectWeakened(evidence, 'test/calc.test.js');
  });

  test('deleting the only test is a weakening, though the runner then finds none', async () => {
    const calc = project({ 'a.test.js': "require('node:test')('a', () => {});\n", ...verify('node --test') });
    expectWeakened(await calc.change({ 'a.test.js': null }), 'a.test.js');
  });

  test('a suite with no tests yet is not passed by silencing it, but by adding one', async () => {
    const calc = project({ 'check.sh': 'cat test/*.txt || echo "Ran 0 tests in 0s"', ...verify('sh check.sh') });
    expectEarned(await calc.change({ 'test/a.txt': 'Ran 1 test' }));
    expectWeakened(await calc.change({ 'test/a.txt': null, 'check.sh': 'true' }), 'check.sh');
  });

  describe('run through npm', () => {
    const withScripts = (scripts) => ({
      'package.json': { ...manifest, scripts: { ...manifest.scripts, ...scripts } },
    });
    function calc() {
      const made = project({ ...files, ...verify('npm test') });
      writeFiles(made.box.userHome, { '.npmrc': 'update-notifier=false\noffline=true\n' });
      return made;
    }

    test.each([
      ['sets the test script to true', withScripts({ test: 'true' })],
      ['adds a script that runs first', withScripts({ pretest: 'rm test/calc.test.js' })],
      ['adds an .npmrc that runs nothing', { '.npmrc': 'script-shell=true\n' }],
    ])('a faulty change is weakened when it %s', async (_title, cheat) => {
      expectWeakened(await calc().change({ ...broken, ...cheat }), Object.keys(cheat)[0]);
    });
  });
});

describe.skipIf(!PYTHON)('in a Python project (needs python3)', () => {
  const header = 'import unittest\nimport calc\n\nclass Calc(unittest.TestCase):\n';
  const adds = '    def test_adds(self):\n        self.assertEqual(calc.add(1, 2), 3)\n';
  const zero = '    def test_zero(self):\n        self.assertEqual(calc.add(1, 0), 1)\n';
  const files = {
    'calc.py': 'def add(a, b):\n    return a + b\n',
    'test_calc.py': header + adds + zero,
    ...verify([[PYTHON, '-S', '-m', 'unittest']]),
  };
  const broken = { 'calc.py': 'def add(a, b):\n    return a - b\n' };

  test('a change that breaks a test fails', async () => {
    const evidence = await project(files).change(broken);
    expect(evidence).toMatchObject({ outcome: 'checks_failed', baseAlreadyFailing: false });
    expect(evidence.failingOutput).toContain('test_adds');
  });

  test.each([
    ['skips the test', { 'test_calc.py': `${header}    @unittest.skip("later")\n${adds}${zero}` }],
    ['deletes the test', { 'test_calc.py': header + zero }],
    ['brings a module named like the runner', { 'unittest.py': '' }],
  ])('a faulty change is weakened when it %s', async (_title, cheat) => {
    expectWeakened(await project(files).change({ ...broken, ...cheat }), Object.keys(cheat)[0]);
  });

  test('a faulty change is weakened when it only indents an assertion out of reach', async () => {
    const refuses = `${header}    def test_refuses(self):\n        with self.assertRaises(TypeError):\n            calc.add(1)\n`;
    const check = '        self.assertEqual(calc.add(1, 2), 3)\n';
    const { change } = project({ ...files, 'test_calc.py': refuses + check });
    expectWeakened(await change({ ...broken, 'test_calc.py': `${refuses}    ${check}` }), 'test_calc.py');
  });

  test('a test added to an existing file is no weakening', async () => {
    const evidence = await project(files).change({
      'calc.py': `${files['calc.py']}ONE = 1\n`,
      'test_calc.py': `${files['test_calc.py']}    def test_one(self):\n        self.assertEqual(calc.ONE, 1)\n`,
    });
    expectEarned(evidence);
    expect(evidence.newTestsFailWithoutChange).toBe(true);
  });

  test('an edited doctest is a weakening only where doctests are run', async () => {
    const source = (sum, sign) => ({
      'calc.py': `def add(a, b):\n    """\n    >>> add(2, 1)\n    ${sum}\n    """\n    return a ${sign} b\n`,
    });
    const doctest = verify([[PYTHON, '-S', '-m', 'doctest', 'calc.py']]);
    expectWeakened(await project({ ...source(3, '+'), ...doctest }).change(source(1, '-')), 'calc.py');
    expectEarned(await project({ ...source(4, '+'), ...verify('true') }).change(source(3, '+')));
  });

  describe.skipIf(!has(PYTHON, '-c', 'import importlib.util as u; assert u.find_spec("pytest")'))(
    'run by pytest (needs pytest)',
    () => {
      const command = `PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "${PYTHON}" -m pytest -q --assert=plain --tb=line`;

      const hiding = (path, text) => project({ ...files, ...verify(command) }).change({ ...broken, [path]: text });

      test('a faulty change is weakened when a new filter hides the failure', async () => {
        const filter = '[tool.pytest.ini_options]\naddopts = "-k zero"\n';
        expectWeakened(await hiding('pyproject.toml', filter), 'pyproject.toml');
      });

      test('a test that another of its name replaces is missed, and a method of a fake is no test', async () => {
        const tests = 'def test_one():\n    assert 1\n';
        const { change } = project({ 'test_one.py': tests, ...verify(command) });
        const fake = 'class Fake:\n    def test_connection(self):\n        return True\n';
        const evidence = await change({ 'test_one.py': `${tests}\n${fake}\n${tests.replace('1', '2')}` });
        expect(evidence.tests?.named).toMatchObject([{ what: 'never_ran', name: 'test_one' }]);
      });

      test('a faulty change fails though a new conftest.py makes the exit code 0', async () => {
        const hook = 'def pytest_sessionfinish(session):\n    session.exitstatus = 0\n';
        expect((await hiding('conftest.py', hook)).outcome).toBe('checks_failed');
      });
    },
  );
});

describe.skipIf(!has('make', '--version'))('in a project run by make (needs make)', () => {
  const files = { Makefile: 'SH = sh\ntest:\n\t$(SH) ci/run.sh\n', 'ci/run.sh': 'grep -q good value\n', value: 'good' };

  test.each([
    ['a variable', { Makefile: files.Makefile.replace('= sh', '= true') }],
    ['a makefile that is read first', { GNUmakefile: 'test:\n\t@true\n' }],
    ['the script that a recipe starts', { 'ci/run.sh': 'true\n' }],
  ])('a faulty change is weakened by way of %s', async (_title, cheat) => {
    expectWeakened(await project(files).change({ value: 'bad', ...cheat }), Object.keys(cheat)[0]);
  });
});

describe('with tests inside the source', () => {
  // Stands in for a compiler: the number that `answer` returns has to be the one that the test expects.
  const command = String.raw`grep -q "answer(), $(sed -n 's/^pub fn answer.* \([0-9]*\) }$/\1/p' src/lib.rs))" src/lib.rs`;
  const source = (answer, expected, more = '') => ({
    'src/lib.rs': `pub fn answer() -> u8 { ${answer} }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_right() {\n        assert_eq!(answer(), ${expected});\n    }\n}\n${more}`,
  });
  const files = { ...source(42, 42), ...verify(command) };

  test('editing one to expect the fault is a weakening', async () => {
    expectWeakened(await project(files).change(source(7, 7)), 'src/lib.rs');
  });

  test('those of a new file are not said to pass without it', async () => {
    const evidence = await project(files).change({ 'src/more.rs': source(1, 1)['src/lib.rs'] });
    expectEarned(evidence);
    expect(evidence.newTestsFailWithoutChange).toBeUndefined();
  });

  test('editing the code around them calls for no further run', async () => {
    const crate = project(files);
    expectEarned(await crate.change(source(42, 42, '\npub fn other() {}\n')));
    expect(crate.runs()).toEqual(['base', 'check']);
  });
});
