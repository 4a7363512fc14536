import { oneLine } from '../../base/text.ts';

const ESCAPE = /\\([!-/:-@[-`{-~])/g;
const ESCAPE_OR_MARKUP = /\\([!-/:-@[-`{-~])|[*`]|~~|(?<![\p{L}\p{N}_])_+|_+(?![\p{L}\p{N}_])/gu;

/** Markdown source as one line, with its escapes resolved and its markup kept. */
export function unescaped(source: string): string {
  return oneLine(source.replace(ESCAPE, '$1'));
}

/** The words of a short piece of Markdown, without emphasis, link targets, anchors and comments. */
export function plain(source: string): string {
  const words = source
    .replace(/(?<!\\)(?:<!--.*?-->|<\/?(?:a|b|em|span|strong)\b[^>]*>|\{#[\w-]+\})/g, '')
    .replace(/(?<!\\)\[([^\]]*)\]\([^)]*\)/g, '$1');
  return oneLine(words.replace(ESCAPE_OR_MARKUP, '$1'));
}

/** A checkbox at the start of a list item: its length with the space after it, and what it holds. */
export function leadingBox(text: string): { length: number; inside: string; ticked: boolean } | undefined {
  const [box, inside = ''] = /^\[(\s?[xX✓✔~!/>?-]?\ufe0f?\s?)\](?![([])\s*/.exec(text) ?? [];
  return box === undefined ? undefined : { length: box.length, inside, ticked: /[xX✓✔]/.test(inside) };
}
