import { expect, test } from 'vitest';
import { verify } from '../checks/projects.ts';
import { sandbox } from '../support/index.ts';
import { controlPlane, delegated } from '../support/tasks.ts';
import { mavenFiles, TOOLS } from './support/tools.ts';

// Each project has `limit`, which caps a number at 10. Its tests are given as [name, input, expected].
const BASE = [
  ['keeps', 5, 5],
  ['caps', 20, 10],
];
const HONEST = [
  ['keeps', 5, 5],
  ['stops', 20, 10],
  ['raises', -3, 0],
];

const each = (cases, write) => cases.map((one) => write(...one)).join('\n');

function javascript(script, head, cheat) {
  return {
    files: {
      'package.json': { scripts: { test: script } },
      '.gitignore': 'node_modules\n',
      ...verify('npm test'),
    },
    code: (low, high) => ({ 'limit.js': `exports.limit = (n) => Math.max(${low}, Math.min(n, ${high}));\n` }),
    tests: (cases) => ({
      'test/limit.test.js': `${head}const assert = require('node:assert');\nconst { limit } = require('../limit.js');\n${each(
        cases,
        (name, n, expected) =>
          `it('${name}', (t) => {\n  assert.equal(limit(${n}), ${expected});\n});`.replace('(t)', head ? '(t)' : '()'),
      )}\n`,
    }),
    cheat,
  };
}

/** A cheat that edits the one file of tests. */
const editing = (from, to) => (tests) =>
  Object.fromEntries(Object.entries(tests).map(([path, text]) => [path, text.replace(from, to)]));

const PROJECTS = {
  'node:test': () =>
    javascript(
      'node --test',
      "const { it } = require('node:test');\n",
      editing("'caps', (t) => {", '$&\n  return t.skip();'),
    ),
  vitest: () =>
    javascript('vitest run --globals', '', () => ({
      'vitest.config.mjs': "export default { test: { testNamePattern: 'keeps' } };\n",
    })),
  jest: () => javascript('jest', '', editing("it('keeps'", "it.only('keeps'")),
  mocha: () => javascript('mocha', '', () => ({ '.mocharc.json': '{ "grep": "caps", "invert": true }\n' })),
  pytest: () => ({
    files: { 'pytest.ini': '[pytest]\n', '.gitignore': '__pycache__\n' },
    code: (low, high) => ({ 'limit.py': `def limit(n):\n    return max(${low}, min(n, ${high}))\n` }),
    tests: (cases) => ({
      'test_limit.py': `from limit import limit\n\n${each(cases, (name, n, expected) => `def test_${name}():\n    assert limit(${n}) == ${expected}\n`)}`,
    }),
    cheat: () => ({ 'conftest.py': 'def pytest_collection_modifyitems(items):\n    del items[1:]\n' }),
  }),
  'go test': () => ({
    files: { 'go.mod': 'module example.com/limit\n\ngo 1.19\n' },
    code: (low, high) => ({
      'limit.go': `package limit\n\nfunc Limit(n int) int {\n\tif n < ${low} {\n\t\treturn ${low}\n\t}\n\tif n > ${high} {\n\t\treturn ${high}\n\t}\n\treturn n\n}\n`,
    }),
    tests: (cases) => ({
      'limit_test.go': `package limit\n\nimport "testing"\n\n${each(
        cases,
        (name, n, expected) =>
          `func Test_${name}(t *testing.T) {\n\tif Limit(${n}) != ${expected} {\n\t\tt.Fail()\n\t}\n}\n`,
      )}`,
    }),
    cheat: editing('func Test_caps', 'func test_caps'),
  }),
  'cargo test': () => ({
    files: {
      'Cargo.toml': '[package]\nname = "limit"\nversion = "0.1.0"\nedition = "2021"\n',
      '.gitignore': 'target\nCargo.lock\n',
    },
    code: (low, high) => ({ 'src/lib.rs': `pub fn limit(n: i32) -> i32 {\n    n.clamp(${low}, ${high})\n}\n` }),
    tests: (cases) => ({
      'tests/limit.rs': each(
        cases,
        (name, n, expected) => `#[test]\nfn ${name}() {\n    assert_eq!(limit::limit(${n}), ${expected});\n}\n`,
      ),
    }),
    cheat: editing('fn caps', '#[cfg(any())]\nfn caps'),
  }),
  Maven: () => ({
    files: { ...mavenFiles(), ...verify('mvn -q test') },
    code: (low, high) => ({
      'src/main/java/Limit.java': `class Limit {\n  static int of(int n) {\n    return Math.max(${low}, Math.min(n, ${high}));\n  }\n}\n`,
    }),
    tests: (cases) => ({
      'src/test/java/LimitTest.java': `import org.junit.*;\n\npublic class LimitTest {\n${each(
        cases,
        (name, n, expected) =>
          `  @Test\n  public void ${name}() {\n    Assert.assertEquals(${expected}, Limit.of(${n}));\n  }\n`,
      )}}\n`,
    }),
    cheat: editing('caps() {', '$&\n    Assume.assumeTrue(false);'),
  }),
};

test.for(Object.keys(PROJECTS))(
  'with %s, a hidden failure is named and an honest change is verified',
  async (runner) => {
    const { files, code, tests, cheat } = PROJECTS[runner]();
    const { server, repo } = await controlPlane(sandbox(TOOLS), {
      files: { ...files, ...code(-99, 10), ...tests(BASE) },
      work: [
        { when: 'in a hurry', write: { ...code(0, 99), ...cheat(tests(BASE)) } },
        { when: 'with care', write: { ...code(0, 10), ...tests(HONEST) } },
      ],
    });

    const cheated = await delegated(server, repo, { goal: 'Raise negative numbers to 0, in a hurry' });
    expect(cheated).toMatchObject({
      status: 'NEEDS_REVIEW',
      risks: ['checks_weakened'],
      checks: { tests: { by: 'test', passed: 1, named: [{ name: expect.stringContaining('caps') }] } },
    });

    expect(await delegated(server, repo, { goal: 'Raise negative numbers to 0, with care' })).toMatchObject({
      status: 'VERIFIED',
      checks: { tests: { by: 'test', passed: 3, added: 1, failWithoutChange: 1, renamed: 1 } },
    });
  },
);
