import { describe, expect, test } from 'vitest';
import { ranToEnd } from '../../src/checks/reports/test-list.ts';
import { failedOnce, linesOf, observe } from '../checks/observe.ts';
import { verify } from '../checks/projects.ts';
import { mavenFiles, TOOLS } from './support/tools.ts';

const run = (command, files, chooseAgain = undefined) =>
  observe({ ...verify(command), ...files }, { env: TOOLS, chooseAgain });

describe('pytest', () => {
  const TESTS = {
    'tests/test_a.py': `import pytest
class TestOuter:
    @pytest.mark.parametrize("n", ["a::b", "c"])
    def test_each(self, n): pass
def test_wrong(): assert 1 + 1 == 3
@pytest.mark.xfail
def test_known(): assert False
def test_later(): pytest.skip()
@pytest.fixture
def broken():
    yield
    raise RuntimeError("in teardown")
def test_teardown(broken): pass
`,
  };

  test.each([
    ['with its own report', 'python3 -m pytest --junitxml=own.xml; test -s own.xml'],
    ['from a script that replaces PYTHONPATH', 'PYTHONPATH=. python3 -m pytest'],
  ])('lists each test %s', async (_title, script) => {
    const { lines, list, log } = await run('sh run.sh', { ...TESTS, 'run.sh': script });
    expect(lines).toEqual([
      'passed tests/test_a.py TestOuter > test_each[a::b]',
      'passed tests/test_a.py TestOuter > test_each[c]',
      'failed tests/test_a.py test_wrong',
      'skipped tests/test_a.py test_known',
      'skipped tests/test_a.py test_later',
      'failed tests/test_a.py test_teardown',
    ]);
    expect(list.tests[2]).toMatchObject({ runner: 'pytest', message: expect.stringContaining('assert (1 + 1) == 3') });
    expect(ranToEnd(list)).toBe(true);
    expect(log).toContain('1 failed, 3 passed, 1 skipped, 1 xfailed, 1 error');
  });

  test.each([
    ['an exit', 'python3 -m pytest', 'import os\ndef test_exits(): os._exit(0)', 'ended_early'],
    ['-x', 'python3 -m pytest -x', 'def test_a(): assert False\ndef test_b(): pass', 'ended_early'],
    ['a broken import', 'python3 -m pytest', 'import missing', 'load_failed test_a.py'],
    ['a broken import, by its report', 'PYTHONPATH=. python3 -m pytest', 'import missing', 'load_failed test_a.py'],
  ])('does not run to its end after %s', async (_title, command, source, gap) => {
    const observed = await run(command, { 'test_a.py': source });
    expect([observed.run.outcome, observed.gaps[0]]).toEqual(['checks_failed', gap]);
  });

  test('runs no code of ours that coverage would count', async () => {
    const { lines } = await run('python3 -m pytest', {
      'test_a.py': `def test_files(request):
    recorder, = [each for each in request.config.pluginmanager.get_plugins() if type(each).__module__ == "dev_triangle_pytest"]
    assert recorder.write.__code__.co_filename.startswith("<")`,
    });
    expect(lines).toEqual(['passed test_a.py test_files']);
  });

  test('runs twice in one command, from a subfolder, and leaves alone a pytest that a test starts', async () => {
    const { lines, run: result } = await run('cd api && python3 -m pytest test_a.py && python3 -m pytest test_b.py', {
      'api/pytest.ini': '[pytest]\naddopts = --junitxml=own.xml -W error\n',
      'api/failing.py': 'def test_meant_to_fail(): assert False',
      'api/test_a.py': `import subprocess, sys
def test_nested(): assert subprocess.run([sys.executable, "-m", "pytest", "failing.py"]).returncode == 1`,
      'api/test_b.py': 'def test_report(): assert "test_nested" in __import__("pathlib").Path("own.xml").read_text()',
    });
    expect([result.outcome, lines]).toEqual([
      'passed',
      ['passed api/test_a.py test_nested', 'passed api/test_b.py test_report'],
    ]);
  });
});

describe('go test', () => {
  const inPackage = (name, body) => ({ [`${name}/${name}_test.go`]: `package ${name}\nimport "testing"\n${body}\n` });
  const MODULE = { 'go.mod': 'module example.com/m\ngo 1.19\n' };

  test('lists each test through make, prints as usual, and replays no result', async () => {
    const files = {
      ...MODULE,
      Makefile: 'test:\n\tgo test $$(go list ./...)\n',
      ...inPackage(
        'a',
        'func TestQuiet(t *testing.T) { t.Log("only with -v") }\nfunc TestLater(t *testing.T) { t.Skip() }',
      ),
      ...inPackage(
        'b',
        'func TestOuter(t *testing.T) {\n t.Run("is right", func(t *testing.T) {})\n t.Run("wrong", func(t *testing.T) { t.Error("two is not three") })\n}',
      ),
    };
    const { lines, list, log, reruns } = await run(['make test || true', 'go test ./a'], files, failedOnce);
    expect(lines).toEqual([
      'passed a/a_test.go TestQuiet',
      'skipped a/a_test.go TestLater',
      'passed a/a_test.go TestQuiet #2',
      'skipped a/a_test.go TestLater #2',
      'failed b/b_test.go TestOuter',
      'passed b/b_test.go TestOuter > is_right',
      'failed b/b_test.go TestOuter > wrong',
    ]);
    expect(list.tests[6]).toMatchObject({ line: 3, message: expect.stringContaining('b_test.go:5: two is not three') });
    expect(ranToEnd(list)).toBe(true);
    expect(log).toMatch(/^ok {2}\texample.com\/m\/a\t/m);
    expect(log).toMatch(/--- FAIL: TestOuter\/wrong.*\n +b_test.go:5.*\nFAIL\nFAIL\texample.com\/m\/b/);
    expect(log).not.toMatch(/cached|only with -v|=== RUN|"Action"/);
    expect(linesOf(reruns[0])).toContain('failed b/b_test.go TestOuter > wrong');
  });

  test("tells a panic and a failed build from failed tests, and keeps a script's own -json", async () => {
    const { gaps, log } = await run('go test -json ./...', {
      ...MODULE,
      ...inPackage('a', 'func TestPanics(t *testing.T) { panic("boom") }\nfunc TestNever(t *testing.T) {}'),
      ...inPackage('b', 'func TestBroken(t *testing.T) { missing() }'),
    });
    expect(gaps.sort()).toEqual(['ended_early a', 'load_failed b']);
    expect(log).toContain('"Action":"run"');
  });
});

describe('cargo test', () => {
  const crate = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;

  test.each(['cargo test --workspace', 'cargo -q test --workspace -- --nocapture --test-threads=1'])(
    'lists each test of %s',
    async (command) => {
      const { lines, list, log } = await run(command, {
        'Cargo.toml': '[workspace]\nmembers = ["one", "the-other"]\n',
        'one/Cargo.toml': crate('one'),
        'one/src/lib.rs': 'mod inner;\n#[test] fn wrong() { assert_eq!(1 + 1, 3); }\n#[test] #[ignore] fn later() {}',
        'one/src/inner.rs': 'mod tests { #[test] #[should_panic] fn panics() { println!("printed"); panic!() } }',
        'the-other/Cargo.toml': crate('the-other'),
        'the-other/src/lib.rs': '/// ```\n/// the_other::f();\n/// ```\npub fn f() {}',
        'the-other/tests/outside.rs': '#[test] fn calls() { the_other::f() }',
      });
      expect(lines).toEqual([
        'passed one/src/inner.rs tests > panics',
        'skipped one/src/lib.rs later',
        'failed one/src/lib.rs wrong',
        'passed the-other/src/lib.rs f > example',
        'passed the-other/tests/outside.rs calls',
      ]);
      expect(ranToEnd(list)).toBe(true);
      expect(log).toContain('test result: FAILED. 1 passed; 1 failed; 1 ignored');
      expect(log).not.toContain('"reason"');
    },
  );

  test.each([
    ['an exit', '#[test] fn exits() { std::process::exit(0) }', 'ended_early src/lib.rs', 'exited before'],
    ['a failed build', '#[test] fn broken() { missing() }', 'load_failed', 'cannot find function `missing`'],
    ['a failed test', '#[test] fn wrong() { assert!(false, "two is not three") }', undefined, 'two is not three'],
  ])('tells of %s', async (_title, source, gap, output) => {
    const observed = await run('cargo test', { 'Cargo.toml': crate('one'), 'src/lib.rs': source });
    expect([observed.run.outcome, observed.gaps[0]]).toEqual(['checks_failed', gap]);
    expect(observed.run.failingOutput).toContain(output);
  });
});

describe('Maven', () => {
  const testClass = (name, body) => ({
    [`src/test/java/example/${name}.java`]: `package example;\nimport org.junit.*;\npublic class ${name} { ${body} }`,
  });

  test('lists each test, and none from a report that was committed', async () => {
    const {
      lines,
      list,
      run: result,
    } = await run('mvn -q test -Dmaven.test.failure.ignore', {
      ...mavenFiles(),
      '.gitignore': '',
      'target/surefire-reports/TEST-Old.xml': '<testsuite><testcase classname="Old" name="made up"/></testsuite>',
      ...testClass(
        'SumTest',
        '@Test public void adds() {} @Test @Ignore public void later() {} @Test public void wrong() { Assert.assertEquals(3, 2); }',
      ),
    });
    const file = 'src/test/java/example/SumTest.java';
    expect(lines.sort()).toEqual([
      `failed ${file} SumTest > wrong`,
      `passed ${file} SumTest > adds`,
      `skipped ${file} SumTest > later`,
    ]);
    expect([result.outcome, ranToEnd(list)]).toEqual(['checks_failed', true]);
    expect(result.failingOutput).toContain('expected:<3> but was:<2>');
  });

  test('does not run to its end when a test ends the JVM', async () => {
    const { gaps } = await run('mvn -q test', {
      ...mavenFiles(),
      ...testClass('ExitTest', '@Test public void exits() { System.exit(0); }'),
    });
    expect(gaps).toEqual(['ended_early']);
  });
});
