/** Finds tests in a file by their look, in any common language. Whether they ran is for the runner's list to say. */

export interface Block {
  file: string;
  /** As written. Empty for a script that asserts without declaring tests. */
  title: string;
  text: string;
  /** The text without the title. */
  body: string;
  isSkipped: boolean;
}

export const STRING = /"""[\s\S]*?"""|'''[\s\S]*?'''|`(?:\\[\s\S]|[^`\\])*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
/** A string, or a comment that is a check: what a Go example prints, or an error that TypeScript must find. */
const KEPT = String.raw`${STRING.source}|// (?:(?:Unordered o|O)utput:.*(?:\s*//.*)*|@ts-\S+)`;
const BY_CALL =
  /(?<![\w.$])(?:x?it|x?test|Deno\.test)(?:\.(?:only|skip|todo|concurrent|fails))*(?:[( ]\s*(?:"|$)|(\.(?:each|for|\w+If))\b)/m;
const BY_NAME = /^\s*(?:(?:async )?def test|func Test(?!Main\()|#\[(?:\w+::)?(?:rs)?test\b|@(?:Parameterized)?Test\b)/;
const SKIP =
  /\b(?:it|test|mark|unittest)\.(?:skip|todo|xfail)\b|\bx(?:it|test)\(|\bskip: true|#\[ignore|@Disabled|^.*\n\s*(?:return )?\w+\.skip\w*\(/i;
const INLINE_TESTS = /^(?:#\[.*\]\n){0,5}(?:#\[cfg\(test\)\]\s*mod \w+|if \(import\.meta\.vitest\)) \{[\s\S]*?^\}/gm;
export const ASSERTION =
  /\b(?:assert\w*[ .(!]|expect(?:[A-Z]\w*)?[.(]|raises\()|\.should\b|\bt\.(?:Error|Fatal|is|ok|\w*[eE]qual)/;
export const IMPORT =
  /^(?:(?:import|use|package|from \S+ import) (?:[^\n({]*[({][^)}]*[)}])?|(?:const|let|var) [^=;]+= require\().*/gm;

/** A file's tests, each from its decorators to the end of its indentation, and the rest. Both are without comments. */
export function readTests(file: string, source: string): { blocks: Block[]; rest: string } {
  const comment = /\.(py|rb|sh|bash|bats)$/.test(file) ? '#.*' : String.raw`//.*|/\*[\s\S]*?\*/`;
  const code = source.replace(new RegExp(String.raw`(${KEPT})|(?<!\S)(?:${comment})`, 'g'), '$1');
  const lines = code.split(/\r?\n/);
  // Every string is a quote and blanks, so that nothing in it passes for code and all else keeps its place.
  const shapes = code.replace(STRING, (string) => `"${string.slice(1).replace(/./g, ' ')}`).split(/\r?\n/);
  const isDecorator = (index: number) => /^\s*(@|#\[)[^{]*$/.test(shapes[index] ?? '');
  const skipsGroup = shapes.some((shape) => /\bdescribe\.skip\b|\bxdescribe\(/.test(shape));
  const blocks: Block[] = [];
  for (let at = 0, end = 1; at < lines.length; at = end++) {
    if (!BY_CALL.test(shapes[at] ?? '') && !BY_NAME.test(shapes[at] ?? '')) continue;
    const inside = new RegExp(`^${/^\s*/.exec(shapes[at] ?? '')?.[0]}[\\s)\\]}{]|^\\s*$`);
    const isInside = (index: number) => inside.test(shapes[index] ?? '.');
    let [start, head] = [at, at];
    for (let up = at - 1; isInside(up) || isDecorator(up); up--) if (!isInside(up)) start = up;
    for (; end < lines.length && (isInside(end) || isDecorator(head)); end++) if (!isInside(end)) head = end;
    const [text = '', shape = ''] = [lines, shapes].map((each) => each.slice(start, end).join('\n'));
    const [title, index] = titleOf(text, shape);
    if (!title || /@\S*fixture/.test(shape)) continue;
    const body = text.slice(0, index) + text.slice(index + title.length);
    blocks.push({ file, title, text: text.trimEnd(), body, isSkipped: skipsGroup || SKIP.test(shape) });
    lines.fill('', start, end);
  }
  return { blocks, rest: lines.join('\n') };
}

function titleOf(text: string, shape: string): [string | undefined, number] {
  const named = /^\s*[@#adf]/.test(shape) && /(?<=\b(?:def|func|fn|fun|void) )\w+/.exec(shape);
  if (named) return [named[0], named.index];
  const quote = shape.search(BY_CALL.exec(shape)?.[1] ? /(?<=[)\s]\(\s*)"/ : /"/);
  return [quote === -1 ? undefined : text.slice(quote).match(STRING)?.[0]?.slice(1, -1), quote + 1];
}

/** Words, strings and signs, without what a formatter may change. */
export function tokensOf(text: string): string[] {
  const tokens = text.match(new RegExp(`${STRING.source}|-?\\d[\\w.]*|[\\w$]+|[^\\s,;]`, 'g')) ?? [];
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
