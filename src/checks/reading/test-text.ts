/** Finds tests in a file by their look. Whether they ran is for the runner's list to say. */

import { IMPORT, STRING, type Statement, statementsOf, withoutStrings } from './code-text.ts';

export interface Block {
  file: string;
  /** As written. Empty for a script that asserts without declaring tests. */
  title: string;
  text: string;
  /** The text without the title. */
  body: string;
  /** The statements in the scopes around it that are neither tests nor imports: hooks, helpers, tables. */
  setUp: string[];
  isSkipped: boolean;
}

const TEST_CALL =
  /(?<![\w.$])(x?it|x?test|Deno\.test)(\.(only|skip|todo|concurrent|fails))*([( ]\s*("|$)|(?<twice>\.(each|for|\w+If))\b)/m;
const TEST_FUNCTION = /^\s*((async )?def test|func Test(?!Main\()|#\[(\w+::)?(rs)?test\b|@(Parameterized)?Test\b)/m;
const FUNCTION_NAME = /(?<=\b(?:def|func|fn|fun|void) )\w+/;
const MARKED_SKIP =
  /\b(it|test|describe|mark|unittest)\.(skip|todo|xfail)\b|\bx(it|test|describe)\(|\bskip: true|#\[ignore|@Disabled/i;
const SKIPS_ITSELF = /^\s*(return )?\w+\.skip(f|Now|Test)?\(/i;
/** The parts of a group's own lines that give it a name and nothing else. */
const GROUP_NAME = /^\s*(describe|suite|context)\([^{]*\{$|(?<=\bclass) \w+|^[\s)};]+$/gm;
const INLINE_TESTS = /^(?:#\[.*\]\n){0,5}(?:#\[cfg\(test\)\]\s*mod \w+|if \(import\.meta\.vitest\)) \{[\s\S]*?^\}/gm;
export const ASSERTION =
  /\b(?:assert\w*[ .(!]|expect(?:[A-Z]\w*)?[.(]|raises\()|\.should\b|\bt\.(?:Error|Fatal|is|ok|\w*[eE]qual)/;

/** The tests in code that has no comments. */
export function findTests(file: string, code: string): Block[] {
  const statements = statementsOf(code).map((each) => ({ text: each.text, tests: testsOf(file, each) }));
  const setUp = statements.flatMap(({ text, tests }) => (tests.length > 0 ? [] : withoutImport(text) || []));
  return statements.flatMap(({ tests }) => tests.map((test) => ({ ...test, setUp: [...setUp, ...test.setUp] })));
}

const withoutImport = (statement: string) => statement.replace(IMPORT, (line, at) => (at === 0 ? '' : line));

/** The statement itself if it is a test, or else the tests that it groups. */
function testsOf(file: string, { own, inner, text }: Statement): Block[] {
  const head = withoutStrings(own.join('\n'));
  const isMarked = MARKED_SKIP.test(head);
  const { title, at = 0 } = titleOf(head, text);
  if (title) {
    const isSkipped = isMarked || SKIPS_ITSELF.test(inner[0] ?? '');
    const body = text.slice(0, at) + text.slice(at + title.length);
    return [{ file, title, text, body, setUp: [], isSkipped }];
  }
  const heading = own.join('\n').replace(GROUP_NAME, '').trim() || [];
  return findTests(file, inner.join('\n')).map((test) => ({
    ...test,
    setUp: test.setUp.concat(heading),
    isSkipped: test.isSkipped || isMarked,
  }));
}

function titleOf(head: string, text: string): { title?: string; at?: number } {
  if (TEST_FUNCTION.test(head) && !/@\S*fixture/.test(head)) {
    const name = FUNCTION_NAME.exec(withoutStrings(text));
    return { title: name?.[0], at: name?.index };
  }
  const call = TEST_CALL.exec(head);
  // In `test.each(rows)('title')`, the title is in the second call.
  const quote = call ? withoutStrings(text).search(call.groups?.twice ? /(?<=[)\s"]\(\s*)"/ : /"/) : -1;
  return quote === -1 ? {} : { title: text.slice(quote).match(STRING)?.[0].slice(1, -1), at: quote + 1 };
}

export const assertionsIn = (text: string) => text.split('\n').filter((line) => ASSERTION.test(line)).length;

/** Rust's test modules and Vitest's in-source blocks. */
export const inlineTests = (text: string) => (text.replaceAll('\r', '').match(INLINE_TESTS) ?? []).join('\n');

/** The source in `code` with the inline tests of `tests`. */
export function withInlineTests(code: string, tests: string): string {
  if (inlineTests(code) === inlineTests(tests)) return code;
  return `${code.replaceAll('\r', '').replace(INLINE_TESTS, '')}\n${inlineTests(tests)}\n`;
}
