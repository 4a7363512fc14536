import { parse } from 'smol-toml';
import { isTable } from './tree.ts';

/** A table header or a key with its value, as whole lines. */
export interface Statement {
  /** From the root of the document. */
  path: string[];
  /** The table that it is in. A header is in its own. */
  table: string[];
  start: number;
  /** After its line break. */
  end: number;
  /** Absent from a header. `lastItemEnd` is where a list's last item, or else its opening bracket, ends. */
  value?: { start: number; end: number; lastItemEnd: number };
  /** Whether there are comments between the brackets of its value. */
  holdsComments: boolean;
}

const TOKEN = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\r\n]*|[\w-]+|\n|\S/g;

/** Where things are in a document that is known to be valid. smol-toml reads the values but keeps no positions. */
export function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let tokens: RegExpExecArray[] = [];
  let depth = 0;
  let start = 0;
  let holdsComments = false;
  for (const token of `${text}\n`.matchAll(TOKEN)) {
    const [word] = token;
    if (word === '[' || word === '{') depth++;
    if (word === ']' || word === '}') depth--;
    if (word.startsWith('#') && depth > 0) holdsComments = true;
    if (word !== '\n' && !word.startsWith('#')) tokens.push(token);
    if (word !== '\n' || depth > 0) continue;
    const end = Math.min(token.index + 1, text.length);
    const table = statements.at(-1)?.table ?? [];
    if (tokens.length > 0) statements.push({ ...read(text, tokens, table), start, end, holdsComments });
    [tokens, start, holdsComments] = [[], end, false];
  }
  return statements;
}

function read(text: string, tokens: RegExpExecArray[], table: string[]): Pick<Statement, 'path' | 'table' | 'value'> {
  const endOf = (token?: RegExpExecArray) => (token ? token.index + token[0].length : 0);
  const equals = tokens.findIndex(([word]) => word === '=');
  if (equals === -1) {
    const path = onlyPath(parse(text.slice(tokens[0]?.index, endOf(tokens.at(-1)))));
    return { path, table: path };
  }
  const key = onlyPath(parse(`${text.slice(tokens[0]?.index, tokens[equals]?.index)} = 0`));
  const lastItemEnd = endOf(tokens.slice(0, -1).findLast(([word]) => word !== ','));
  const value = { start: tokens[equals + 1]?.index ?? 0, end: endOf(tokens.at(-1)), lastItemEnd };
  return { path: [...table, ...key], table, value };
}

function onlyPath(value: unknown): string[] {
  return isTable(value) ? Object.entries(value).flatMap(([key, below]) => [key, ...onlyPath(below)]) : [];
}
