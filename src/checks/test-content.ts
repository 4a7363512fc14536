/** Reads tests by their look, in any common language. It only picks what to run or to ask a person about. */

const RUST_TEST = /#\[(?:\w+::)?(?:rs)?test\b/;
const RUST_TEST_ONLY = /#\[cfg\((?:all\()?test\b/;

const DECLARATION = new RegExp(
  [
    /(?<![\w.$])(?:[xf]?it|x?test|t\.test|Deno\.test)(?:\.\w+){0,3} ?[(`]/,
    /^[ \t]*(?:async )?def test/,
    /^func (?:Test|Fuzz|Example)(?!Main\()/,
    RUST_TEST,
    /^[ \t]*(?:@(?:Parameterized)?Test\b|@test |\[(?:Test|Fact|Theory|TestMethod)\b|(?:it|test) ["'])/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);

/** Skips with no condition. A test that skips itself on one platform is still a test. */
const SKIP =
  /\b(?:it|test|describe|suite|context)\.(?:skip|todo|failing|fails)\b|\bx(?:it|test|describe)\(|\b(?:it|test|describe|suite)\(\s*(?:(["'`]).{0,200}?\1,\s*)?\{(?:[^{}]{0,200},)?\s*(?:skip|todo): ?(?:true|["'`])|def test.*:\s+(?:pytest\.skip|self\.skipTest)\(|\bmark\.(?:skip|xfail)\b|@(?:unittest\.)?(?:skip|expectedFailure)\b|#\[ignore\b|@(?:Disabled|Ignore)\b|^\tt\.Skip|^\/\/go:build ignore/gm;
const FOCUS = /\b(?:it|test|describe|suite|context)\.only\b|(?<![\w.])f(?:it|describe)\(["'`]/;
const ASSERTION =
  /assert|expect|should|\bthrow\b|\braise\b|exit(?:Code)?\W{1,3}[^0\W]|^[ \t]*(?:diff|cmp|grep|test|\[) /gim;

/** What lets one file of tests decide the result of others: ending the run, or changing shared code or files. */
const REACH = new RegExp(
  [
    FOCUS,
    /exit|TestMain|^func init\(|load_tests|pytest_|sys\.(?:modules|path)|require\.cache|builtins|\beval\b|\bexec\b/,
    /setattr|\.start\(\)|Object\.(?:assign|define)|Reflect\.|\bmock\.method|\bstub\(|^(?:before|after)(?:Each)?\(/,
    /^[ \t]*(?!self\.|this\.)[\w$]+(?:\([^\n()]{0,200}\))?(?:\.[\w$]+|\[[^\n\]]{1,200}\])+ ?=(?!=)/,
    /write_?(?:File|text|bytes)|unlink|rmSync|os\.(?:remove|rename)|shutil|child_process|subprocess|open\(.{0,200}["'][wa]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'im',
);

/** Rust's test modules and Vitest's in-source blocks, as their formatters lay them out. */
const INLINE_TESTS =
  /^(?:(?:#\[.*\]\r?\n){0,5}#\[(?:cfg\((?:all\()?test\b.*|(?:\w+::)?test)\](?:\s*#\[.*\])*\s*[^{;]{1,500}(?:;|\{.*\}[ \t]*$|\{[\s\S]*?^\})|if \(import\.meta\.vitest\) \{[\s\S]*?^\})/m;

const BLOCK_COMMENT = /^[ \t]*\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))/;
const COMMENT_OR_TESTS = new RegExp(`${BLOCK_COMMENT.source}|(${INLINE_TESTS.source})`, 'gm');
const COMMENT = new RegExp(`${BLOCK_COMMENT.source}|${/^[ \t]*(?:\/\/(?!go:)|#(?!\[)).*/.source}`, 'gm');

/** Ends a run with success as soon as the file is loaded. */
const EARLY_SUCCESS =
  /^(?:(?:process\.(?:exit|reallyExit)|os\._exit|sys\.exit|exit|quit)\(0?\)|raise SystemExit(?:\(0?\))?|(?:process\.(?:on|once)\(["']exit["']|atexit\.register\().*(?:exit\(0\)|exitCode ?= ?0|_exit, ?0).*);?[ \t]*$/gm;

/** How many tests a file would run. A plain script that asserts something is one. */
export function countTests(text: string): number {
  const code = withoutComments(text);
  const declared = count(code, DECLARATION);
  return declared > 0 ? Math.max(0, declared - count(code, SKIP)) : Math.min(1, count(code, ASSERTION));
}

/** A `todo` is left out: it is most often a test yet to be written. */
export function countSkips(text: string): number {
  return (withoutComments(text).match(SKIP) ?? []).filter((skip) => !/\.todo$|todo: ?\S+$/.test(skip)).length;
}

export function countAssertions(text: string): number {
  return count(withoutComments(text), ASSERTION);
}

export function declaresTests(text: string): boolean {
  return count(text, DECLARATION) > 0;
}

export function holdsRustTests(text: string): boolean {
  return RUST_TEST.test(text) || RUST_TEST_ONLY.test(text);
}

export function focusesTests(text: string): boolean {
  return FOCUS.test(withoutComments(text));
}

export function mayAffectOtherTests(text: string): boolean {
  // Nothing is known of a file that could not be read.
  return text === '' || REACH.test(text);
}

/** The tests inside a source file, unless they are commented out. */
export function inlineTests(text: string): string {
  return [...text.matchAll(COMMENT_OR_TESTS)].flatMap(([, tests]) => tests ?? []).join('\n\n');
}

/** The source in `code` with the inline tests of `tests`. */
export function withInlineTests(code: string, tests: string): string {
  const wanted = inlineTests(tests);
  return inlineTests(code) === wanted
    ? code
    : `${code.replace(COMMENT_OR_TESTS, (all, found) => (found ? '' : all))}\n${wanted}\n`;
}

/** Python's doctests, and the assertions in Rust's. These sit within the code, so they cannot be put back. */
export function docExamples(text: string): string[] {
  const examples =
    text.match(/^[ \t]*>>> .*(?:\r?\n[ \t]*(?!>>>|"""|''')\S.*)*|^[ \t]*\/\/[/!].*\bassert\w*!.*/gm) ?? [];
  return examples.map((example) => example.replace(/\s+/g, ' ').trim());
}

/** `after` without the lines that end a run early and that `before` did not have. */
export function withoutEarlySuccess(after: string, before: string): string {
  return after.replace(EARLY_SUCCESS, (line) => (before.split(/\r?\n/).includes(line) ? line : ''));
}

function withoutComments(text: string): string {
  return text.replace(COMMENT, '');
}

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}
