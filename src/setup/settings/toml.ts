import { parse, stringify, TomlError } from 'smol-toml';
import { TriangleError } from '../../base/errors.ts';
import { lineEnd, splice } from './text.ts';
import { type Statement, statementsOf } from './toml-statements.ts';
import { type Format, isTable, type KeyPath, listAt, valueAt, withValue } from './tree.ts';

export const toml: Format = {
  async parse(text) {
    try {
      return read(text);
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      // The rest of the message quotes the file, which may hold secrets.
      const problem = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '');
      throw new TriangleError('invalid_toml', `line ${error.line}, column ${error.column}: ${problem}`);
    }
  },

  set(text, path, value) {
    const statements = statementsOf(text);
    const holder = statements.find((each) => each.value && startsWith(path, each.path));
    if (!holder?.value) {
      const without = remove(text, statements, path);
      return value === undefined ? without : insert(without, path, value);
    }
    const within = path.slice(holder.path.length);
    if (within.length === 0 && value === undefined) return remove(text, statements, path);

    const { start, end, lastItemEnd } = holder.value;
    const current = valueAt(read(text), holder.path);
    if (within.length === 1 && within[0] === listAt(current).length) {
      return splice(text, lastItemEnd, lastItemEnd, `${within[0] === 0 ? '' : ', '}${inline(value)}`);
    }
    if (within.length > 0 && holder.holdsComments) throw new Error('writing the value anew would drop its comments');
    return splice(text, start, end, inline(withValue(current, within, value)));
  },
};

function read(text: string): unknown {
  return parse(text, { integersAsBigInt: 'asNeeded' });
}

function insert(text: string, path: KeyPath, value: unknown): string {
  const parent = path.slice(0, -1);
  // Servers and the list of them get headers, as Codex writes them. Anything deeper goes on one line.
  if (isTable(value) && parent.length < 2) return appendTable(text, path, value);
  const sibling = statementsOf(text).findLast(
    (each) => startsWith(each.path, parent) && startsWith(parent, each.table),
  );
  // A key of the file itself has to come before the first table.
  if (!sibling && parent.length === 0) return `${dotted(path)} = ${inline(value)}${lineEnd(text)}${text}`;
  if (!sibling) return appendTable(text, parent, { [String(path.at(-1))]: value });
  const line = `${dotted(path.slice(sibling.table.length))} = ${inline(value)}${lineEnd(text)}`;
  return withLastLineEnded(text.slice(0, sibling.end), lineEnd(text)) + line + text.slice(sibling.end);
}

function appendTable(text: string, path: KeyPath, table: Record<string, unknown>): string {
  const entries = Object.entries(table);
  if (path.length === 1 && entries.every(([, each]) => isTable(each))) {
    return entries.reduce((result, [key, each]) => appendTable(result, [...path, key], Object(each)), text);
  }
  const lines = [...(text ? [''] : []), `[${dotted(path)}]`, ...entries.map(pair), ''];
  return withLastLineEnded(text, lineEnd(text)) + lines.join(lineEnd(text));
}

/** Comments on lines of their own stay, since we cannot tell which table they speak of. */
function remove(text: string, statements: Statement[], path: KeyPath): string {
  return statements
    .filter((each) => startsWith(each.path, path))
    .reduceRight((result, { start, end, value }) => {
      const before = result.slice(0, start);
      return (value ? before : before.replace(/(?<=\n|^)\r?\n$/, '')) + result.slice(end);
    }, text);
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (isTable(value)) return `{ ${Object.entries(value).map(pair).join(', ')} }`;
  return stringify({ value }).replace('value = ', '').trimEnd();
}

function pair([key, value]: [string, unknown]): string {
  return `${dotted([key])} = ${inline(value)}`;
}

function dotted(path: KeyPath): string {
  return path.map((key) => (/^[\w-]+$/.test(String(key)) ? key : inline(key))).join('.');
}

function startsWith(path: KeyPath, prefix: KeyPath): boolean {
  return prefix.every((key, index) => path[index] === key);
}

function withLastLineEnded(text: string, end: string): string {
  return text === '' || text.endsWith('\n') ? text : text + end;
}
