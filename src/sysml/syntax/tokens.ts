import type { Problem, SourceFile } from './model.ts';
import { RESERVED, unquote } from './names.ts';

export interface Token {
  /** NAME, NUMBER, STRING, INVALID or END, or else the keyword or symbol itself. */
  kind: string;
  text: string;
  start: number;
  end: number;
  /** The text of the first block comment between the previous token and this one. */
  comment: string | undefined;
  /** For an opening bracket, the index of its partner; 0 when it has none. */
  closedAt: number;
}

const SPACE = /\s*/y;
const REST_OF_LINE = /[^\r\n]*/y;
const UP_TO_PUNCTUATION = /.[^\r\n;{}]*/y;
const WORD = /[A-Za-z_]\w*(?![\w\u0080-\uffff])/y;
const FOREIGN_WORD = /[\p{L}_][\p{L}\p{M}\p{N}_]*/uy;
const NUMBER = /(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?/y;
const SYMBOL = /:(?::>|>>|[:>=])?|[=!]==?|=>|[<>]=?|->|\.(?!\d)[.?]?|\*\*?|\?\??|@@?|[-+/%^&|~=#$,;(){}[\]]/y;
const ANY_CHARACTER = /./suy;
const OPENER: Record<string, string> = { ')': '(', ']': '[', '}': '{' };

/** The tokens of a file, ending in END. What is no token is reported, and leaves the rest readable. */
export function tokenize(file: SourceFile, report: (problem: Problem) => void = () => {}): Token[] {
  const lexer = new Lexer(file, report);
  const tokens: Token[] = [];
  const open: Token[] = [];
  for (;;) {
    const token = lexer.next();
    if (token.kind.length === 1) pairBracket(open, token, tokens.length);
    tokens.push(token);
    if (token.kind === 'END') return tokens;
  }
}

class Lexer {
  private readonly text: string;
  private readonly reserved: ReadonlySet<string>;
  private readonly lastCommentEnd: number;
  private at = 0;
  /** How far a closing quote has been sought in vain, so that no stretch is searched twice. */
  private readonly unclosedUntil = new Map<string, number>();
  private comment: string | undefined;

  constructor(
    { text, language }: SourceFile,
    private readonly report: (problem: Problem) => void,
  ) {
    this.text = text;
    this.reserved = RESERVED[language];
    this.lastCommentEnd = text.lastIndexOf('*/');
  }

  next(): Token {
    this.comment = undefined;
    this.skip(SPACE);
    while (this.text.startsWith('/', this.at) && this.skipComment()) this.skip(SPACE);
    const start = this.at;
    const isWord = this.skip(WORD);
    if (!isWord && !this.skip(SYMBOL)) return this.rareToken(start);
    const text = this.text.slice(start, this.at);
    return this.token(isWord && !this.reserved.has(text) ? 'NAME' : text, text, start);
  }

  private rareToken(start: number): Token {
    const { text } = this;
    if (start >= text.length) return this.token('END', '', start);
    if (this.skip(NUMBER)) return this.token('NUMBER', text.slice(start, this.at), start);
    if (this.skip(FOREIGN_WORD)) {
      const word = text.slice(start, this.at);
      if (/\W/.test(word))
        this.report({ severity: 'warning', offset: start, message: 'a name beyond ASCII needs quotes' });
      return this.token(this.reserved.has(word) ? word : 'NAME', word, start);
    }
    const first = text.charAt(start);
    if (first === "'" || first === '"') {
      const isClosed = this.skipQuoted(first);
      if (isClosed) return this.token(first === '"' ? 'STRING' : 'NAME', unquote(text.slice(start, this.at)), start);
    } else this.skip(ANY_CHARACTER);
    return this.token('INVALID', text.slice(start, this.at), start);
  }

  /** A string may span lines. A name may not, and a quote that is never closed spoils its own line only. */
  private skipQuoted(mark: string): boolean {
    const { text } = this;
    let at = Math.max(this.at + 1, this.unclosedUntil.get(mark) ?? 0);
    for (; at < text.length && (mark === '"' || (text[at] !== '\n' && text[at] !== '\r')); at++) {
      if (text[at] === '\\') at++;
      else if (text[at] === mark) {
        this.at = at + 1;
        return true;
      }
    }
    this.unclosedUntil.set(mark, at);
    this.skip(UP_TO_PUNCTUATION);
    return false;
  }

  private skipComment(): boolean {
    const { text, at } = this;
    // A line of asterisks after `//` is a plain note unless something closes it.
    const isLongNote = text.startsWith('//*', at) && this.lastCommentEnd >= at + 3;
    if (!isLongNote && !text.startsWith('/*', at)) return text.startsWith('//', at) && this.skip(REST_OF_LINE);
    const close = text.indexOf('*/', at + (isLongNote ? 3 : 2));
    if (close === -1) this.report({ severity: 'error', offset: at, message: 'this comment is never closed with */' });
    if (!isLongNote) this.comment ??= text.slice(at + 2, close === -1 ? undefined : close);
    this.at = close === -1 ? text.length : close + 2;
    return true;
  }

  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.at = pattern.lastIndex;
    return true;
  }

  private token(kind: string, text: string, start: number): Token {
    return { kind, text, start, end: this.at, comment: this.comment, closedAt: 0 };
  }
}

function pairBracket(open: Token[], token: Token, index: number): void {
  const { kind } = token;
  if (kind === '(' || kind === '[' || kind === '{') open.push(token);
  // No round or square bracket stays open across the end of a member.
  if (kind === '}' || kind === ';') while (open.length > 0 && open.at(-1)?.kind !== '{') open.pop();
  const last = open.at(-1);
  if (last && last.kind === OPENER[kind]) {
    last.closedAt = index;
    open.pop();
  }
}
