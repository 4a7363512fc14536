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

const SPACE = /\s+/y;
const LINE_NOTE = /[^\r\n]*/y;
const WORD = /[A-Za-z_]\w*(?![\w\u0080-\uffff])|[\p{L}_][\p{L}\p{M}\p{N}_]*/uy;
const NUMBER = /(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?/y;
const SYMBOL = /:(?::>|>>|[:>=])?|[=!]==?|=>|[<>]=?|->|\.[.?]?|\*\*?|\?\??|@@?|[-+/%^&|~=#$,;(){}[\]]/y;
const OPENER: Record<string, string> = { ')': '(', ']': '[', '}': '{' };

/** The tokens of a file, ending in END. What is no token is reported, and leaves the rest readable. */
export function tokenize({ text, language }: SourceFile, report: (problem: Problem) => void): Token[] {
  const reserved = RESERVED[language];
  const tokens: Token[] = [];
  let comment: string | undefined;
  let at = 0;

  const matches = (pattern: RegExp) => {
    pattern.lastIndex = at;
    return pattern.test(text);
  };
  const push = (kind: string, value: string, end: number) => {
    tokens.push({ kind, text: value, start: at, end, comment, closedAt: 0 });
    comment = undefined;
    at = end;
  };
  const skipComment = (opener: string) => {
    const close = text.indexOf('*/', at + opener.length);
    // A line of asterisks after `//` is a plain note unless something closes it.
    if (close === -1 && opener === '//*') return skipLine();
    if (close === -1) report({ severity: 'error', offset: at, message: 'this comment is never closed with */' });
    if (opener === '/*') comment ??= text.slice(at + 2, close === -1 ? undefined : close);
    at = close === -1 ? text.length : close + 2;
  };
  const skipLine = () => {
    matches(LINE_NOTE);
    at = LINE_NOTE.lastIndex;
  };
  const lastClose = text.lastIndexOf('*/');

  while (at < text.length) {
    const first = text[at];
    if (matches(SPACE)) at = SPACE.lastIndex;
    else if (first === '/' && text[at + 1] === '*') skipComment('/*');
    else if (first === '/' && text[at + 1] === '/') {
      if (text[at + 2] === '*' && lastClose > at) skipComment('//*');
      else skipLine();
    } else if (matches(WORD)) {
      const word = text.slice(at, WORD.lastIndex);
      if (/\W/.test(word)) report({ severity: 'warning', offset: at, message: 'a name beyond ASCII needs quotes' });
      push(reserved.has(word) ? word : 'NAME', word, WORD.lastIndex);
    } else if (matches(NUMBER)) push('NUMBER', text.slice(at, NUMBER.lastIndex), NUMBER.lastIndex);
    else if (matches(SYMBOL)) {
      const symbol = text.slice(at, SYMBOL.lastIndex);
      push(symbol, symbol, SYMBOL.lastIndex);
    } else {
      const end = first === "'" || first === '"' ? endOfQuoted(text, at) : undefined;
      if (end === undefined) push('INVALID', text.charAt(at), at + 1);
      else push(first === '"' ? 'STRING' : 'NAME', unquote(text.slice(at, end)), end);
    }
  }
  push('END', '', at);
  pairBrackets(tokens);
  return tokens;
}

/** A string may span lines. A name may not, so that one stray apostrophe spoils one line only. */
function endOfQuoted(text: string, start: number): number | undefined {
  const mark = text[start];
  for (let at = start + 1; at < text.length; at++) {
    const character = text[at];
    if (character === mark) return at + 1;
    if (character === '\\') at++;
    else if (mark === "'" && (character === '\n' || character === '\r')) break;
  }
  return undefined;
}

function pairBrackets(tokens: Token[]): void {
  const open: Token[] = [];
  tokens.forEach((token, index) => {
    const { kind } = token;
    if (kind === '(' || kind === '[' || kind === '{') open.push(token);
    // No round or square bracket stays open across the end of a member.
    if (kind === '}' || kind === ';') while (open.length > 0 && open.at(-1)?.kind !== '{') open.pop();
    const last = open.at(-1);
    if (last && kind.length === 1 && last.kind === OPENER[kind]) {
      last.closedAt = index;
      open.pop();
    }
  });
}
