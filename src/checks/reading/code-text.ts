/** What the common languages share: strings, comments, imports, and blocks that show in the indentation. */

export const STRING = /"""[\s\S]*?"""|'''[\s\S]*?'''|`(?:\\[\s\S]|[^`\\])*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
export const IMPORT =
  /^(?:(?:import|use|package|from \S+ import) (?:[^\n({]*[({][^)}]*[)}])?|(?:const|let|var) [^=;]+= require\().*/gm;
/** What a Go example must print, or an error that TypeScript must find. */
const CHECKING_COMMENT = /\/\/ (?:(?:Unordered o|O)utput:.*(?:\s*\/\/.*)*|@ts-\S+)/;
/** A string that spans lines is part of the line on which it starts. */
const LINE = new RegExp(`(?:${STRING.source}|.)+`, 'g');
const BRACKET_LINE = /^\s*[)\]}{]/;
/** Not one that goes on to open the function, as `@Test void a() {` does. */
const DECORATOR_LINE = /^\s*(@|#\[)(?!.* [{}]+$)/;

/** A line with its decorators and closing brackets (`own`), and the lines that are indented below it (`inner`). */
export interface Statement {
  own: string[];
  inner: string[];
  text: string;
}

export function withoutComments(path: string, source: string): string {
  const comment = /\.(py|rb|sh|bash|bats)$/.test(path) ? /#.*/ : /\/\/.*|\/\*[\s\S]*?\*\//;
  const keptOrComment = new RegExp(`(${STRING.source}|${CHECKING_COMMENT.source})|(?<!\\S)(?:${comment.source})`, 'g');
  return source.replaceAll('\r', '').replace(keptOrComment, '$1');
}

/** Every string becomes a quote and blanks, so that nothing in it passes for code and all else keeps its place. */
export const withoutStrings = (code: string) => code.replace(STRING, (string) => '"'.padEnd(string.length));

/** The outermost statements. */
export function statementsOf(code: string): Statement[] {
  const statements: Statement[] = [];
  const indentOf = (line = '') => line.search(/\S/);
  const endsInDecorator = (own: string[]) =>
    DECORATOR_LINE.test(own.findLast((each) => !BRACKET_LINE.test(each)) ?? '');
  for (const line of code.match(LINE)?.filter((each) => each.trim()) ?? []) {
    const last = statements.at(-1);
    const isInner = last && indentOf(line) > indentOf(last.own[0]);
    if (last && (isInner || BRACKET_LINE.test(line) || endsInDecorator(last.own))) {
      (isInner ? last.inner : last.own).push(line);
      last.text += `\n${line}`;
    } else statements.push({ own: [line], inner: [], text: line });
  }
  return statements;
}

export const wordsOf = (text = ''): string[] => text.match(/[A-Za-z_$][\w$]*/g) ?? [];

/** Words, strings and signs, without what a formatter may change. */
export function tokensOf(text: string): string[] {
  const tokens = text.match(new RegExp(`${STRING.source}|-?\\d[\\w.]*|[\\w$]+|[^\\s,;]`, 'g')) ?? [];
  return tokens.map((token) => token.replace(/^['`]|['`]$/g, '"'));
}

/** The same for two pieces of code that differ only in their layout. */
export function essenceOf(path: string, code: string): string {
  // A formatter's last comma ends its line. The one in `(1,)` makes a tuple.
  return tokensOf(path.endsWith('.py') ? withBlockEnds(code).replaceAll(',)', ' ...)') : code).join(' ');
}

/** In Python, only the indentation tells an assertion after a `with` or a loop from one inside it. */
function withBlockEnds(code: string): string {
  const open: number[] = [];
  return code.replace(LINE, (line) => {
    const indent = line.search(/\S/);
    const ended = line.trim() ? open.splice(open.findLastIndex((outer) => outer < indent) + 1) : [];
    if (line.trimEnd().endsWith(':')) open.push(indent);
    return '}'.repeat(ended.length) + line;
  });
}
