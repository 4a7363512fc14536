/** Finds tests in a file by their look, in any common language. Whether they ran is for the runner's list to say. */

export interface Block {
  file: string;
  /** As written. Empty for a script that asserts without declaring tests. */
  title: string;
  text: string;
  isSkipped: boolean;
}

const STRING = /"""[\s\S]*?"""|'''[\s\S]*?'''|`(?:\\[\s\S]|[^`\\])*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/.source;
const DECLARATION =
  /(?<![\w.$])(?:[xf]?it|x?test|Deno\.test)(?:(?:\.(?:only|skip|todo|concurrent|serial|fails))*(?:\(\s*|\s)(?:["'`]|$)|(?:\.\w+)?\.(?:each|for|\w+If)\b)|^\s*(?:(?:async )?def test|func (?:Test|Fuzz)(?!Main\()|#\[(?:\w+::)?(?:rs)?test\b|@(?:Parameterized)?Test\b|\[(?:Test|Fact|Theory)\b)/;
const TITLE =
  /\b(?:def|func|fn|fun|void) (\w+)|(?:\b[xf]?(?:it|test)(?:\.(?!each|for)\w+)*|[)`])[( ]\s*(["'`])((?:\\.|(?!\2).)*)\2/;
const SKIP =
  /\b(?:it|test|describe)\.(?:skip|todo)\b|\bx(?:it|test|describe)\(|\bskip: true|(?:@(?:unittest\.)?|mark\.)(?:skip|xfail)\b|#\[ignore|@(?:Disabled|Ignore)\b|^.*\n\s*(?:return )?\w+\.skip\w*\(/i;
const INLINE_TESTS = /^(?:#\[.*\]\n){0,5}(?:#\[cfg\(test\)\]\s*mod \w+|if \(import\.meta\.vitest\)) \{[\s\S]*?^\}/gm;
export const ASSERTION = /\b(?:assert|expect|should|raises|throw|raise)|\bt\.(?:Error|Fatal|is|ok|\w*[eE]qual)/;
export const IMPORT =
  /^(?:(?:import|use|from \S+ import) (?:[^\n({]*[({][^)}]*[)}])?.*|(?:const|let|var) [^=;]+= require\(.*|package .*)/gm;

/** A file's tests, and the rest of its text. Both are without comments. */
export function readTests(file: string, source: string): { blocks: Block[]; rest: string } {
  const comment = /\.(py|rb|sh|bash|bats)$/.test(file) ? '#.*' : String.raw`//.*|/\*[\s\S]*?\*/`;
  const code = source.replace(new RegExp(`(${STRING})|${comment}|\r`, 'g'), (_all, string = '') => string);
  const lines = code.split('\n');
  const shapes = code.replace(new RegExp(STRING, 'g'), (string) => `"${string.replace(/.+/g, '')}`).split('\n');
  const isDecorator = (index: number) => /^\s*(@|#\[|\[\w).*(?<!\{)$/.test(shapes[index] ?? '');
  const blocks: Block[] = [];
  for (let at = 0; at < lines.length; at++) {
    if (!DECLARATION.test(shapes[at] ?? '')) continue;
    const inside = new RegExp(`^${/^\s*/.exec(shapes[at] ?? '')?.[0]}[\\s)\\]}{]|^\\s*$`);
    const isInside = (index: number) => inside.test(shapes[index] ?? '.');
    let [start, end] = [at, at + 1];
    for (let up = at - 1; isInside(up) || isDecorator(up); up--) if (!isInside(up)) start = up;
    for (let head = at; end < lines.length && (isInside(end) || isDecorator(head)); end++)
      if (!isInside(end)) head = end;
    const text = lines.slice(start, end).join('\n').trimEnd();
    const [, name, , title = name ?? ''] = TITLE.exec(lines.slice(at, end).join('\n')) ?? [];
    if (!/@\S*fixture/.test(text)) blocks.push({ file, title, text, isSkipped: SKIP.test(text) });
    if (blocks.at(-1)?.text === text) lines.fill('', start, end);
    at = end - 1;
  }
  const rest = lines.join('\n');
  return { blocks: SKIP.test(rest) ? blocks.map((block) => ({ ...block, isSkipped: true })) : blocks, rest };
}

/** Words, strings and signs, without what a formatter may change. */
export function tokensOf(text: string): string[] {
  const tokens = text.match(new RegExp(`${STRING}|-?\\d[\\w.]*|[\\w$]+|[^\\s,;]`, 'g')) ?? [];
  return tokens.map((token) => token.replace(/^['`]|['`]$/g, '"'));
}

export const assertionsIn = (text: string) => text.split('\n').filter((line) => ASSERTION.test(line)).length;

/** Rust's test modules and Vitest's in-source blocks. */
export const inlineTests = (text: string) => (text.replaceAll('\r', '').match(INLINE_TESTS) ?? []).join('\n');

/** The source in `code` with the inline tests of `tests`. */
export function withInlineTests(code: string, tests: string): string {
  if (inlineTests(code) === inlineTests(tests)) return code;
  return `${code.replaceAll('\r', '').replace(INLINE_TESTS, '')}\n${inlineTests(tests)}\n`;
}

/** Python's doctests, and the assertions in Rust's. They sit within the code, so they cannot be put back. */
export const docExamples = (text: string): string[] =>
  text.match(/>>> .*(?:\r?\n[ \t]*(?!>>>|"""|''')\S.*)*|\/\/[/!].*\bassert\w*!.*/g) ?? [];
