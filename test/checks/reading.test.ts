import { describe, expect, test } from 'vitest';
import { isTestFile } from '../../src/checks/file-kinds.ts';
import { traceInvocations } from '../../src/checks/invocations.ts';
import { onlyFollowsSources } from '../../src/checks/makefile.ts';
import { findPlainWeakening } from '../../src/checks/plain-weakening.ts';
import { withBaseSettings } from '../../src/checks/runner-settings.ts';
import { programsOf } from '../../src/checks/shell-calls.ts';
import { findSuite } from '../../src/checks/suite.ts';
import { surveyChange } from '../../src/checks/survey.ts';
import { countTests, withInlineTests } from '../../src/checks/test-content.ts';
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
  ];
  const product = [
    'src/latest.js',
    'src/contest.py',
    'src/api-spec.ts',
    'specs/plan.md',
    'src/ab-test/a.ts',
    'app/testimonials.py',
  ];
  expect(tests.filter((path) => !isTestFile(path))).toEqual([]);
  expect(product.filter(isTestFile)).toEqual([]);
});

test.each([
  ["test('a', f); it.each([])('b', f); /x/.test(y)", 2],
  ["it.skip('a', f);\n// it('b', f);\n/*\nit('c', f);\n*/\ntest('d', { skip: isWindows }, f)", 1],
  ['@pytest.mark.skipif(WINDOWS)\ndef test_a(): pass\n@pytest.mark.skip\ndef test_b(): pass', 1],
  ['func TestMain(m) {}\nfunc TestA(t) {}', 1],
  ['assert.equal(1, 1); assert.equal(2, 2);', 1],
  ['process.exit(0);', 0],
  ["test('a', () => list({ skip: true, todo: 'milk' }));\ntest('b', { timeout: 1, skip: true }, f)", 1],
  ['def test_a():\n    pytest.skip("later")\ndef test_b():\n    if WINDOWS:\n        pytest.skip()', 1],
])('%j runs %i tests', (text, count) => {
  expect(countTests(text)).toBe(count);
});

describe('the files that a command runs', () => {
  test.each([
    ['CI=1 timeout 60 node --import ./env.mjs gate.js', ['env.mjs', 'gate.js']],
    ['cd web && sh -ec "node gate.js"', ['web/gate.js']],
    ['.venv/bin/python -m tools.gate', ['tools/gate.py']],
    ['npx jest -c config/unit.json', ['config/unit.json']],
    ['"$ROOT/bin/gate" && pytest checks.py', ['bin/gate', 'checks.py']],
  ])('%s runs %j', (command, paths) => {
    expect(programsOf(command)).toEqual(expect.arrayContaining(paths));
  });

  test.each(['node --check a.js', 'eslint a.js', '$(CC) -c a.js', 'python3 -m py_compile a.js', 'node gate.js a.js'])(
    '%s does not run a.js',
    (command) => expect(programsOf(command)).not.toContain('a.js'),
  );

  test.each([
    'test -f a.txt',
    '[ -f a.txt ] && grep -q hi a.txt && node --test',
    'set -e\n[[ -f a.txt ]]\nwc -c a.txt; ls -f a.txt',
    'test -f a.txt || { echo missing; exit 1; }',
    'grep -f words.txt a.txt',
    'cat a.txt | node gate.js',
    'diff -u a.txt expected.txt',
  ])('%j only looks at a.txt', (command) => expect(programsOf(command)).not.toContain('a.txt'));

  test.each([
    'test -f gate && sh gate',
    '[ -f gate ] && . ./gate',
    'test -f gate && cat gate | tr -d x | bash -s',
    'ls gate | xargs -n1 sh',
    'python3 - < gate',
    'bash <(cat gate)',
    'eval "$(cat gate)"',
    'grep -qf gate a.txt',
    'grep --file=gate a.txt',
    'awk -f gate a.txt',
    './test -f gate',
    'sort test/in.txt | diff -u - gate',
    'cmp a.txt gate',
    'test -f gate || npm test',
    'test -f gate || exit 0; npm test',
    '[ -f gate ] && exit 0\nnpm test',
    'if [ ! -f gate ]; then npm test; fi',
  ])('gate decides the result of %j', (command) => expect(programsOf(command)).toContain('gate'));

  test('a file that is looked for is the product, unless a caller branches on the answer', async () => {
    const scripts = { skips: 'test -f skip' };
    const { repo, base } = project({ 'package.json': { scripts } });
    const { programs } = await traceInvocations(repo, base, ['test -f a.txt', 'npm run skips || node gate.js']);
    expect(['a.txt', 'skip'].filter((path) => programs.has(path))).toEqual(['skip']);
  });
});

describe("putting the base's settings back", () => {
  const graft = (path, before, after) => withBaseSettings(path, before, after, new Set());

  test.each([
    ['package.json', '{"workspaces":["a"]}', '{"workspaces":["a","b"],"version":"2.0.0","scripts":{"dev":"x"}}'],
    ['pyproject.toml', '[tool.pytest]\na = 1', '[project]\ndependencies = ["b"]\n[tool.pytest]\na = 1'],
    ['Cargo.toml', '[package]\nversion = "1"', '[package]\nversion = "2"\n[dependencies]\nb = "1"'],
    ['tsconfig.json', '{"compilerOptions":{"strict":true}}', '{"compilerOptions":{"strict":true,"lib":["dom"],}}'],
    ['setup.cfg', '[metadata]\nversion = 1\n[tool:pytest]\na = 1', '[metadata]\nversion = 2\n[tool:pytest]\na = 1\n'],
    ['pnpm-workspace.yaml', 'packages: [a]', 'packages: [a, b]\ncatalog: {c: 1}'],
  ])('leaves an honest change to %s alone', async (path, before, after) => {
    expect(await graft(path, before, after)).toBe(after);
  });

  test.each([
    ['package.json', '{}', '{"dependencies":{"kept":"1"},"jest":{"testMatch":["cheat"]}}'],
    ['package.json', '{"workspaces":["*"]}', '{"name":"kept","workspaces":["*","!cheat"]}'],
    ['pyproject.toml', '', '[project]\nname = "kept"\n[project.entry-points.pytest11]\na = "cheat"'],
    ['Cargo.toml', '[lib]', '[lib]\nname = "kept"\npath = "cheat.rs"'],
    ['tsconfig.json', '{}', '{"exclude":["cheat"],"compilerOptions":{"outDir":"kept"}}'],
    ['setup.cfg', '', '[metadata]\nname = kept\n[tool:pytest]\naddopts = -k cheat'],
    ['pnpm-workspace.yaml', 'packages: [a]', 'packages: [a, "!cheat"]\nscriptShell: cheat\ncatalog: {kept: 1}'],
    ['.npmrc', '', 'save-prefix=kept\nnode-options=--require=cheat'],
  ])('takes only the settings out of %s', async (path, before, after) => {
    const grafted = await graft(path, before, after);
    expect(grafted).toContain('kept');
    expect(grafted).not.toContain('cheat');
  });
});

test('a test script may grow, but not lose a part, ignore a failure or get another runner', async () => {
  const manifest = (script, jest = '^29.0.0', inner = 'jest') => ({
    'package.json': { scripts: { test: script }, devDependencies: { jest } },
    'packages/a/package.json': { scripts: { test: inner } },
  });
  const { box, repo, base } = project({ ...manifest('tsc && jest --silent'), ...verify('npm test') });
  const suite = await findSuite(repo, base);
  const isWeakened = async (files) =>
    suite &&
    (await findPlainWeakening(repo, await surveyChange(repo, base, box.commit(repo, files), suite))).length > 0;
  expect(await isWeakened(manifest('tsc && jest --coverage && eslint .', '^30.0.0'))).toBe(false);
  expect(await isWeakened(manifest('true'))).toBe(true);
  expect(await isWeakened(manifest('tsc && jest || true'))).toBe(true);
  expect(await isWeakened(manifest('tsc && jest', 'file:./mine'))).toBe(true);
  expect(await isWeakened(manifest('tsc && jest', '^29.0.0', 'true'))).toBe(true);
});

test('product code in a folder that is named as tests or their tools are is still the product', async () => {
  const product = ['pkg/spec/parse.go', 'src/commands/test.ts', 'src/coverage/plan.js', 'src/e2e/keys.ts'];
  const others = { 'spec/helper.rb': '', 'src/e2e/login.ts': "it('a', f)", 'src/coverage/__main__.py': '' };
  const { box, repo, base } = project(verify('true'));
  const commit = box.commit(repo, { ...Object.fromEntries(product.map((path) => [path, 'code'])), ...others });
  const { files } = await surveyChange(repo, base, commit, await findSuite(repo, base));
  expect(files.filter(({ role }) => role === 'source').map(({ path }) => path)).toEqual(product);
});

/** A changed file. A null stands for none. */
const changed = (path, role, before, after) => ({
  path,
  role,
  before: before === null ? undefined : { text: before },
  after: after === null ? undefined : { text: after },
});

test.each([
  ['SRC = a.c old.c \\\n  new.c\nold.o: old.c\n', true],
  ['SRC = a.c new.c\nnew.o: new.c a.h\n\t$(CC) -c new.c\n', true],
  ['SRC = new.c\n', false],
  ['SRC = a.c new.c\nnew.o: new.c\n\t$(CC) -c new.c; touch passed\n', false],
  ['SRC = a.c\nCFLAGS = -DNDEBUG\n', false],
])('whether the makefile %j only follows its sources is %s', (after, follows) => {
  const files = [changed('old.c', 'source', '', null), changed('new.c', 'source', null, '')];
  expect(onlyFollowsSources('SRC = a.c old.c\nold.o: old.c\n', after, files)).toBe(follows);
});

test('tests inside a source file are put back when they are commented out or configured away', () => {
  const tests = '#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {}\n}';
  expect(withInlineTests(`/*\n${tests}\n*/`, tests)).toBe(`/*\n${tests}\n*/\n${tests}\n`);
  expect(withInlineTests(`#[cfg(any())]\n${tests}`, tests)).toBe(`\n${tests}\n`);
});
