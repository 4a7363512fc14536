import { describe, expect, test } from 'vitest';
import { testsLine } from '../../src/base/test-words.ts';
import { project, verify } from '../checks/projects.ts';
import { mavenFiles, TOOLS } from './support/tools.ts';

/** Each writes a function that adds `step`, in the place `home`, with a test for each `[title, given, wanted]`. */
const LANGUAGES = {
  go: {
    base: { 'go.mod': 'module example.com/m\ngo 1.19\n', ...verify('go test ./...') },
    write: (home, name, step, cases) => ({
      [`${home}/calc.go`]: `package ${home}\n\nfunc ${name}(n int) int {\n\treturn n + ${step}\n}\n`,
      [`${home}/calc_test.go`]: `package ${home}\n\nimport "testing"\n${cases
        .map(
          ([title, given, wanted]) =>
            `\nfunc Test${title}(t *testing.T) {\n\tif ${name}(${given}) != ${wanted} {\n\t\tt.Fatal()\n\t}\n}\n`,
        )
        .join('')}`,
    }),
  },
  cargo: {
    base: {
      'Cargo.toml': '[package]\nname = "m"\nversion = "1.0.0"\nedition = "2021"\n',
      ...verify('cargo test --lib --offline'),
    },
    write: (home, name, step, cases) => ({
      'src/lib.rs': `pub mod ${home};\n`,
      [`src/${home}.rs`]: `pub fn ${name}(n: i32) -> i32 {\n    n + ${step}\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n${cases
        .map(
          ([title, given, wanted]) =>
            `\n    #[test]\n    fn ${title}() {\n        assert_eq!(${name}(${given}), ${wanted});\n    }\n`,
        )
        .join('')}}\n`,
    }),
  },
  maven: {
    base: { ...mavenFiles(), ...verify('mvn -q test') },
    write: (home, name, step, cases) => ({
      [`src/main/java/${home}/Calc.java`]: `package ${home};\n\nclass Calc {\n  static int ${name}(int n) {\n    return n + ${step};\n  }\n}\n`,
      [`src/test/java/${home}/CalcTest.java`]: `package ${home};\n\nimport static org.junit.Assert.*;\nimport org.junit.Test;\n\npublic class CalcTest {${cases
        .map(
          ([title, given, wanted]) =>
            `\n  @Test\n  public void ${title}() {\n    assertEquals(${wanted}, Calc.${name}(${given}));\n  }\n`,
        )
        .join('')}}\n`,
    }),
  },
};

describe.each(Object.entries(LANGUAGES))('with %s', (_runner, { base, write }) => {
  const before = write('old', 'next', 1, [
    ['One', 1, 2],
    ['Five', 5, 6],
  ]);
  const gone = Object.fromEntries(Object.keys(before).map((path) => [path, null]));
  const judged = (files) => project({ ...base, ...before }, TOOLS).change({ ...gone, ...files });

  test('a function may be renamed and moved with its tests, and gain one', async () => {
    const evidence = await judged(
      write('fresh', 'after', 1, [
        ['One', 1, 2],
        ['Five', 5, 6],
        ['Nine', 9, 10],
      ]),
    );
    expect(evidence).toMatchObject({ outcome: 'passed', risks: [] });
    expect(testsLine(evidence.tests)).toMatch(/^3 passed · 1 new.* · 2 renamed$/);
  });

  test.each(['old', 'fresh'])(
    'a rename, with the code in %s, does not hide that it now does something else',
    async (home) => {
      const { risks, tests } = await judged(
        write(home, 'after', 2, [
          ['One', 1, 3],
          ['Five', 5, 7],
        ]),
      );
      expect(risks).toMatchObject([{ kind: 'checks_weakened' }]);
      expect(tests?.counts).toEqual({ altered: 2 });
    },
  );

  test('an edited test may follow a rename', async () => {
    const evidence = await judged(
      write('old', 'after', 1, [
        ['One', 1, 2],
        ['Five', 6, 7],
      ]),
    );
    expect(evidence).toMatchObject({ outcome: 'passed', risks: [], baseTestsRun: { outcome: 'passed' } });
  });
});
