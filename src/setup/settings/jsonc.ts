import { findNodeAtLocation, type Node, parseTree, visit } from 'jsonc-parser';
import { parseJsonWithComments } from '../../base/json.ts';
import { lineEnd, splice } from './text.ts';
import type { Format } from './tree.ts';

/** JSON with comments. jsonc-parser's own `modify` deletes or moves the comments beside an edit, so we only use its tree. */
export const jsonc: Format = {
  parse: async (text) => (isBlank(text) ? {} : parseJsonWithComments(text)),

  set(original, path, value) {
    const text = isBlank(original) ? `${original.replace(/(?<=\S)$/, '\n')}{}${lineEnd(original)}` : original;
    const root = parseTree(text, [], { allowTrailingComma: true });
    const [node, parent] = [path, path.slice(0, -1)].map((each) => root && findNodeAtLocation(root, [...each]));
    if (node && value === undefined) return remove(text, node.parent?.type === 'property' ? node.parent : node);
    if (node) return splice(text, node.offset, endOf(node), render(text, value, indentAt(text, node.offset)));
    return parent ? append(text, parent, path.at(-1), value) : text;
  },
};

function append(text: string, parent: Node, key: string | number | undefined, value: unknown): string {
  const last = parent.children?.at(-1);
  const closing = endOf(parent) - 1;
  const contentEnd = text.slice(0, closing).trimEnd().length;
  const isOneLine = !text.slice(parent.offset, closing).includes('\n');
  const label = typeof key === 'string' ? `${JSON.stringify(key)}: ` : '';
  if (last && isOneLine) return splice(text, endOf(last), endOf(last), `, ${label}${JSON.stringify(value)}`);

  const outer = indentAt(text, parent.offset);
  const indent = last ? indentAt(text, last.offset) : outer + indentUnit(text);
  const hasTrailingComma = last && commaAfter(text, last) !== undefined;
  const item = `${lineEnd(text)}${indent}${label}${render(text, value, indent)}${hasTrailingComma ? ',' : ''}`;
  const added = splice(text, contentEnd, contentEnd, isOneLine ? item + lineEnd(text) + outer : item);
  return last && !hasTrailingComma ? splice(added, endOf(last), endOf(last), ',') : added;
}

function remove(text: string, item: Node): string {
  const siblings = item.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(item) - 1];
  const ownComma = commaAfter(text, item);
  const previousComma = previous && ownComma === undefined ? commaAfter(text, previous) : undefined;
  const [before, after] = [text.slice(0, item.offset), dropComma(text, ownComma).slice(endOf(item))];
  // The line break before the item may be what ends a comment, so it goes only when another one follows.
  const endsLine = /^[ \t]*\r?\n/.test(after) || !/\n[ \t]*$/.test(before);
  const joined = endsLine ? before.trimEnd() : before;
  const isEmptied = /[[{]$/.test(blankComments(text).slice(0, joined.length)) && /^\s*[\]}]/.test(after);
  return dropComma(joined + (isEmptied ? after.trimStart() : after), previousComma);
}

function commaAfter(text: string, node: Node): number | undefined {
  const gap = /^\s*,/.exec(blankComments(text).slice(endOf(node)));
  return gap ? endOf(node) + gap[0].length - 1 : undefined;
}

function dropComma(text: string, comma: number | undefined): string {
  return comma === undefined ? text : splice(text, comma, comma + 1);
}

/** The same text at the same offsets, with spaces for its comments. */
function blankComments(text: string): string {
  let blanked = '';
  visit(text, {
    onComment(offset, length) {
      blanked += text.slice(blanked.length, offset) + ' '.repeat(length);
    },
  });
  return blanked + text.slice(blanked.length);
}

function render(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll('\n', lineEnd(text) + indent);
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
}

function indentUnit(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function isBlank(text: string): boolean {
  return blankComments(text).trim() === '';
}
