import { type AST, getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import type { KeyPath } from './tree.ts';

/** A table header or a key with its value, as whole lines. */
export interface Statement {
  /** From the root of the document. */
  path: KeyPath;
  /** The table that it is in. A header is in its own. */
  table: KeyPath;
  start: number;
  /** After its line break. */
  end: number;
  /** Absent from a header. `lastItemEnd` is where a list's last item, or else its opening bracket, ends. */
  value?: { start: number; end: number; lastItemEnd: number };
  /** Whether there are comments between the brackets of its value. */
  holdsComments: boolean;
}

/** Where things are in a valid document. smol-toml reads and writes the values, but keeps no positions. */
export function statementsOf(text: string): Statement[] {
  const { body, comments } = parseTOML(text, { tomlVersion: 'latest' });
  const linesOf = ([from, to]: AST.Range) => ({
    start: text.lastIndexOf('\n', from) + 1,
    end: text.indexOf('\n', to) + 1 || text.length,
  });
  const pair = ({ key, value, range }: AST.TOMLKeyValue, table: KeyPath): Statement => {
    const [start, end] = value.range;
    const lastItem = value.type === 'TOMLArray' ? value.elements.at(-1) : undefined;
    return {
      path: [...table, ...getStaticTOMLValue(key)],
      table,
      ...linesOf(range),
      value: { start, end, lastItemEnd: lastItem?.range[1] ?? start + 1 },
      holdsComments: comments.some(({ range: [at] }) => start < at && at < end),
    };
  };
  return body[0].body.flatMap((node) => {
    if (node.type === 'TOMLKeyValue') return pair(node, []);
    const table = node.resolvedKey;
    const header = { path: table, table, ...linesOf(node.key.range), holdsComments: false };
    return [header, ...node.body.map((each) => pair(each, table))];
  });
}
