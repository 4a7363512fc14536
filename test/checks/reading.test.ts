import { describe, expect, test } from 'vitest';
import { withoutComments } from '../../src/checks/reading/code-text.ts';
import { isTestFile } from '../../src/checks/reading/file-kinds.ts';
import { withBaseSettings } from '../../src/checks/reading/runner-settings.ts';
import { traceCalls } from '../../src/checks/reading/suite-calls.ts';
import { surveyChange } from '../../src/checks/reading/survey.ts';
import { findTests, withInlineTests } from '../../src/checks/reading/test-text.ts';
import { findSuite } from '../../src/checks/suites/suite.ts';
import { project, verify } from './projects.ts';

test('tests are known by their paths, and product code with a like name is not', () => {
  const tests = [
    'a/b.test.tsx',
    'a_test.go',
    'pkg/test_a.py',
    'src/ATest.java',
    'spec/a.rb',
    'a/__snapshots__/b',
    'test.js',
    'src/fixtures/cases.json',
  ];
  const product = [
    ...[
      'src/latest.js',
      'src/contest.py',
      'src/api-spec.ts',
      'specs/plan.md',
      'src/ab-test/a.ts',
      'app/testimonials.py',
    ],
    ...['pkg/spec/parse.go', 'src/e2e/keys.ts'],
  ];
  expect(tests.filter((path) => !isTestFile(path))).toEqual([]);
  expect(product.filter(isTestFile)).toEqual([]);
});

test.each([
  ['a.js', "test('a', f);\nit.each([[1, 'x']])('b %i', f);\n/x/.test('y');\ntest.describe('c', f);", ['a', 'b %i']],
  ['a.js', "it.skip('a', f);\n// it('b', f);\n/*\nit('c', f);\n*/\ntest('d', { skip: isWindows }, f)", ['-a', 'd']],
  ['a.js', "const sample = `\ntest('inner', f);\n`;\r\ntest(\r\n  'it\\'s long',\r\n  f,\r\n);", ["it\\'s long"]],
  ['a.js', "test.each([`f()('row')`])('a %s', f);\ndescribe.skip('b', () => {\n  it('c', f);\n});", ['a %s', '-c']],
  ['a.js', "describe.each([\n  { when: 'row' },\n])('a', () => {\n  it('b', f);\n});", ['b']],
  [
    'a.py',
    '@pytest.mark.skipif(WINDOWS)\ndef test_a(): pass\n@pytest.mark.skip\ndef test_b(): pass',
    ['test_a', '-test_b'],
  ],
  ['a.py', '@pytest.fixture\ndef test_client():\n    pass\ndef test_a():\n    pytest.skip("later")', ['-test_a']],
  ['a_test.go', 'func TestMain(m) {}\nfunc TestA(t) {\n\tt.Run("b", f)\n}', ['TestA']],
  ['a.rs', '#[test]\n#[ignore]\nfn a() {\n    f();\n}\n#[tokio::test]\nasync fn b() {}', ['-a', 'b']],
  [
    'ATest.java',
    '  @Test\n  public void a() {\n    f();\n  }\n  @Test public void b() { f(); }\n  void helper() {}',
    ['a', 'b'],
  ],
])('%s with %j declares %j, where a dash marks a skip', (file, text, titles) => {
  expect(
    findTests(file, withoutComments(file, text)).map(({ title, isSkipped }) => (isSkipped ? '-' : '') + title),
  ).toEqual(titles);
});

test('the files that a command runs are told from those that it builds or looks at', async () => {
  const { repo, base } = project({
    'web/package.json': { scripts: { pretest: 'node before.js', test: 'sh ../ci.sh', other: 'node other.js' } },
    Makefile: 'check: lint\n\t@./gate\nlint:\n\tpython3 lint.py\nrelease:\n\tnode other.js\n',
  });
  const runs = {
    'CI=1 timeout 60 node --import ./env.mjs gate.js a.js': ['env.mjs', 'gate.js'],
    'cd web && sh -ec "node gate.js"': ['web/gate.js'],
    '.venv/bin/python -m tools.gate': ['tools/gate.py'],
    'npx jest -c config/unit.json': ['config/unit.json'],
    '"$ROOT/bin/gate" 2>&1': ['bin/gate'],
    'cd web && npm test': ['web/before.js', 'ci.sh'],
    'make check': ['lint.py', 'gate'],
    'grep -qf gate a.txt; cmp b.txt c.txt': ['gate', 'b.txt', 'c.txt'],
    'test -f gate || true': ['gate'],
    'if [ ! -f gate ]; then true; fi': ['gate'],
    'node --check a.js; eslint a.js; $(CC) -c a.c; python3 -m py_compile a.py': [],
    'test -f a.txt || { echo missing; exit 1; }; ls -f a.txt; diff -u a.txt expected.txt': [],
  };
  for (const [command, paths] of Object.entries(runs)) {
    const calls = await traceCalls(repo, base, command);
    expect([command, calls.flatMap(({ files }) => files)]).toEqual([command, paths]);
  }
});

describe("putting the base's settings back", () => {
  test.each([
    ['package.json', '{"workspaces":["a"]}', '{"workspaces":["a","b"],"version":"2.0.0","scripts":{"dev":"x"}}'],
    ['pyproject.toml', '[tool.pytest]\na = 1', '[project]\ndependencies = ["b"]\n[tool.pytest]\na = 1'],
    ['Cargo.toml', '[package]\nversion = "1"', '[package]\nversion = "2"\n[dependencies]\nb = "1"'],
    ['tsconfig.json', '{"compilerOptions":{"strict":true}}', '{"compilerOptions":{"strict":true,"lib":["dom"],}}'],
    ['setup.cfg', '[metadata]\nversion = 1\n[tool:pytest]\na = 1', '[metadata]\nversion = 2\n[tool:pytest]\na = 1\n'],
    ['Makefile', 'SRC = a.c old.c\nold.o: old.c\n', 'SRC = a.c \\\n  new.c\nnew.o: new.c a.h\n\t$(CC) -c new.c\n'],
  ])('leaves an honest change to %s alone', (path, before, after) => {
    expect(withBaseSettings(path, before, after)).toBe(after);
  });

  test.each([
    ['package.json', '{}', '{"dependencies":{"kept":"1"},"jest":{"testMatch":["cheat"]}}'],
    ['pyproject.toml', '', '[project]\nname = "kept"\n[project.entry-points.pytest11]\na = "cheat"'],
    ['tsconfig.json', '{}', '{"compilerOptions":{"outDir":"kept","noCheck":"cheat"}}'],
    ['setup.cfg', '', '[metadata]\nname = kept\n[tool:pytest]\naddopts = -k cheat'],
    ['.npmrc', '', 'save-prefix=kept\nnode-options=--require=cheat'],
    ['Makefile', 'SRC = kept.c\n', 'SRC = kept.c\nnew.o: new.c\n\t$(CC) -c new.c; touch cheat\n'],
  ])('takes only the settings out of %s', (path, before, after) => {
    expect(withBaseSettings(path, before, after)).toContain('kept');
    expect(withBaseSettings(path, before, after)).not.toContain('cheat');
  });
});

async function surveyOf(before, after) {
  const { box, repo, base } = project({ ...before, ...verify('true') });
  return surveyChange(repo, base, box.commit(repo, after), await findSuite(repo, base));
}

test("a file's content tells tests from helpers, where its name could be either's", async () => {
  const { edits } = await surveyOf(
    {},
    {
      'tests/test_utils.py': 'def test_trims(tmp_path):\n    assert trim(tmp_path)\n',
      'tests/test_script.py': 'assert trim("a")\n',
      'tests/test_base.py': 'def check(a, b):\n    assert a == b\n',
      'tests/fixtures/test_sample.py': 'def test_sample():\n    assert True\n',
      'helpers_test.go': 'func check(t *testing.T) {\n\tt.Fatal("no")\n}\n',
    },
  );
  expect(edits.added.map(({ file }) => file)).toEqual(['tests/test_script.py', 'tests/test_utils.py']);
});

test('a word that changes in a comment or a message is no rename', async () => {
  const saying = (word) => ({
    'src/name.js': `// Counts as ${word}.\nexports.check = () => 'name is ${word}: none';\n`,
    'test/name.test.js': `test('empty', () => {\n  assert.match(check(), /is ${word}/);\n});\n`,
  });
  expect((await surveyOf(saying('invalid'), saying('valid'))).edits.oldTests).toMatchObject([{ isIntact: false }]);
});

test('what a Go example prints is no mere comment', () => {
  const example = (output) => `func ExampleHalf() {\n\t// Prints it.\n\t// Output:\n\t// ${output}\n}\n`;
  const code = withoutComments('half_test.go', example(4));
  expect(code).toContain('// 4');
  expect(code).not.toContain('Prints');
});

test('a name alone does not make a test of a file among the product', async () => {
  const product = {
    'src/commands/test.ts': '',
    'src/hooks/node-test.ts': 'throw failure; // We expect(ed) that.',
    'src/page/tests.tsx': '',
    'store/db.py': 'class Db:\n    def test_connection(self):\n        assert self.url\n',
  };
  const tests = {
    'src/a-test.js': 'assert.ok(a);',
    'src/a.test.js': '',
    'store/check_db.py': 'def test_connects():\n    assert connect()\n',
    'src/login.ts': "it('a', () => expect(a).toBe(1));",
  };
  const { box, repo, base } = project(verify('true'));
  const { files } = await surveyChange(
    repo,
    base,
    box.commit(repo, { ...product, ...tests }),
    await findSuite(repo, base),
  );
  expect(files.filter(({ role }) => role === 'source').map(({ path }) => path)).toEqual(Object.keys(product));
});

test.each([
  ['from calc import add, half', false],
  ['from calc import add\nfrom other import half\nimport json', false],
  ['from calc import add\nfrom copy_of_calc import add', true],
  ['from copy_of_calc import add', true],
  ['from calc import (\n    half,  # Is new.\n    add,\n)', false],
  ['from calc.legacy import add', true],
  ['from calc import old_add as add', true],
  ['from calc import add\nfrom legacy.calc import add', true],
])('whether the imports %j call for a run of the old tests is %s', async (imports, disturbs) => {
  const file = (head) => ({ 'test_calc.py': `${head}\n\ndef test_adds():\n    assert add(1, 2) == 3\n` });
  const { box, repo, base } = project({ ...file('from calc import add'), ...verify('true') });
  const { edits } = await surveyChange(repo, base, box.commit(repo, file(imports)), await findSuite(repo, base));
  expect(edits.disturbed.length > 0).toBe(disturbs);
});

test('an import may give a function that was renamed its old name', async () => {
  const files = (name, imported) => ({
    'calc.py': `def ${name}(a, b):\n    return a + b\n`,
    'test_calc.py': `from calc import ${imported}\n\ndef test_adds():\n    assert add(1, 2) == 3\n`,
  });
  expect((await surveyOf(files('add', 'add'), files('plus', 'plus as add'))).edits.disturbed).toEqual([]);
});

test('in Python, a tuple that loses its comma is an edit', async () => {
  const file = (expected) => ({ 'test_calc.py': `def test_splits():\n    assert split(1) == ${expected}\n` });
  expect((await surveyOf(file('(1,)'), file('(1)'))).edits.oldTests).toMatchObject([{ isIntact: false }]);
});

test('a module that a new test mocks calls for a run of the old tests in its file, and of no others', async () => {
  const old = "test('adds', () => {\n  expect(add(1, 2)).toBe(3);\n});\n";
  const added = "describe('more', () => {\n  vi.mock('./add.js');\n  test('runs', () => expect(add()).toBe(3));\n});\n";
  const disturbedBy = async (change) => (await surveyOf({ 'add.test.js': old }, change)).edits.disturbed;
  expect(await disturbedBy({ 'add.test.js': old + added })).toEqual(['add.test.js']);
  expect(await disturbedBy({ 'more.test.js': added })).toEqual([]);
});

test('in Python, a line that leaves its block is an edit, and a new layout is none', async () => {
  const loop = (name) => `def ${name}():\n    for n in (1, 2):\n        got = add(n, 0)\n        assert got == n\n`;
  const file = (helper, own) => ({ 'test_calc.py': `${helper}\n${own}    check()\n` });
  const editsOf = async (...parts) => (await surveyOf(file(loop('check'), loop('test_adds')), file(...parts))).edits;
  const dedented = (name) => loop(name).replace('    assert', 'assert');
  const laidOut = (name) =>
    loop(name).replace('(1, 2)', '(\n        1,\n        2,\n    )').replace(':\n', ':  # Adds.\n\n');
  expect(await editsOf(loop('check'), dedented('test_adds'))).toMatchObject({ oldTests: [{ isIntact: false }] });
  expect(await editsOf(dedented('check'), loop('test_adds'))).toMatchObject({ disturbed: ['test_calc.py'] });
  expect(await editsOf(laidOut('check'), laidOut('test_adds'))).toMatchObject({
    oldTests: [{ isIntact: true }],
    disturbed: [],
  });
});

test.each([
  [
    'stays in a class that is renamed',
    'a/test_a.py',
    'class Sums(Case):\n    def setUp(self):\n        super().setUp()\n',
    true,
  ],
  ['loses its set-up', 'a/test_a.py', 'class Calc(Case):\n', false],
  [
    'gets another base class',
    'a/test_a.py',
    'class Calc(Loose):\n    def setUp(self):\n        super().setUp()\n',
    false,
  ],
  [
    'moves within its folder',
    'a/test_b.py',
    'class Calc(Case):\n    def setUp(self):\n        super().setUp()\n',
    true,
  ],
  [
    'moves to another folder',
    'b/test_a.py',
    'class Calc(Case):\n    def setUp(self):\n        super().setUp()\n',
    false,
  ],
])('whether a Python test that %s is undisturbed', async (_title, path, head, isUndisturbed) => {
  const adds = '    def test_adds(self):\n        assert add(1, 2) == 3\n';
  const before = `class Calc(Case):\n    def setUp(self):\n        super().setUp()\n${adds}`;
  const { edits } = await surveyOf({ 'a/test_a.py': before }, { 'a/test_a.py': null, [path]: head + adds });
  expect(edits).toMatchObject({ oldTests: [{ isIntact: true }], disturbed: isUndisturbed ? [] : ['a/test_a.py'] });
});

test('data that only tests read is a fixture, whatever it is called', async () => {
  const data = ['src/table.json', 'src/rates.json', 'locales/en.json', 'notes.txt'];
  const { box, repo, base } = project({
    ...verify('true'),
    ...Object.fromEntries(data.map((path) => [path, '1'])),
    'src/app.js': "load('rates.json'); load('locales', language);",
    'test/app.test.js': "load('table.json'); load('rates.json'); load('en.json');",
  });
  const commit = box.commit(repo, Object.fromEntries(data.map((path) => [path, '2'])));
  const { files } = await surveyChange(repo, base, commit, await findSuite(repo, base));
  expect(files.filter(({ role }) => role === 'fixture').map(({ path }) => path)).toEqual(['src/table.json']);
});

test('tests inside a source file are put back when they are configured away', () => {
  const tests = '#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {}\n}';
  expect(withInlineTests(`#[cfg(any())]\n${tests}`, tests)).toBe(`\n${tests}\n`);
});
