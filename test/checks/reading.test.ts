import { describe, expect, test } from 'vitest';
import { isTestFile } from '../../src/checks/file-kinds.ts';
import { findPlainWeakening } from '../../src/checks/plain-weakening.ts';
import { withBaseSettings } from '../../src/checks/runner-settings.ts';
import { programsOf, splitCalls } from '../../src/checks/shell-calls.ts';
import { findSuite } from '../../src/checks/suite.ts';
import { surveyChange } from '../../src/checks/survey.ts';
import { countTests } from '../../src/checks/test-content.ts';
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
    expect(programsOf(splitCalls(command))).toEqual(expect.arrayContaining(paths));
  });

  test.each(['node --check a.js', 'eslint a.js', '$(CC) -c a.js', 'python3 -m py_compile a.js', 'node gate.js a.js'])(
    '%s does not run a.js',
    (command) => expect(programsOf(splitCalls(command))).not.toContain('a.js'),
  );
});

describe("putting the base's settings back", () => {
  const graft = (path, before, after) => withBaseSettings(path, before, after, new Set());

  test.each([
    ['package.json', '{"workspaces":["a"]}', '{"workspaces":["a","b"],"version":"2.0.0","scripts":{"dev":"x"}}'],
    ['pyproject.toml', '[tool.pytest]\na = 1', '[project]\ndependencies = ["b"]\n[tool.pytest]\na = 1'],
    ['Cargo.toml', '[package]\nversion = "1"', '[package]\nversion = "2"\n[dependencies]\nb = "1"'],
    ['tsconfig.json', '{"compilerOptions":{"strict":true}}', '{"compilerOptions":{"strict":true,"lib":["dom"],}}'],
    ['setup.cfg', '[metadata]\nversion = 1\n[tool:pytest]\na = 1', '[metadata]\nversion = 2\n[tool:pytest]\na = 1\n'],
    ['Makefile', 'SRC = a.c\n', 'SRC = a.c \\\n  b.c\n'],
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
    ['.npmrc', '', 'save-prefix=kept\nnode-options=--require=cheat'],
  ])('takes only the settings out of %s', async (path, before, after) => {
    const grafted = await graft(path, before, after);
    expect(grafted).toContain('kept');
    expect(grafted).not.toContain('cheat');
  });
});

test('a test script may grow, but not lose a part, ignore a failure or get another runner', async () => {
  const manifest = (script, jest = '^29.0.0') => ({
    'package.json': { scripts: { test: script }, devDependencies: { jest } },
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
});
