import type { Span } from '../../base/splice.ts';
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
    .replace(
      /(?<!\\)(?:<!--.*?-->|<\/?(?:a|b|em|font|span|strong)\b[^>]*>|\{#[\w-]+\}|[\u200b\u200e\u200f\u2060])/g,
      '',
    )
    .replace(/(?<!\\)\[([^\]]*)\]\([^)]*\)/g, '$1');
  return oneLine(words.replace(ESCAPE_OR_MARKUP, '$1'));
}

const LEADING_BOX = /^([*_]{0,3})\[(\s?[xX✓✔~!/>?-]?\ufe0f?\s?)\](?![([])(\1)?\s*/;

/** A checkbox, bare or emphasised. The span is of what it holds. */
interface Box extends Span {
  inside: string;
  ticked: boolean;
  /** With its brackets, its emphasis and the space after it. */
  length: number;
}

export function leadingBox(text: string): Box | undefined {
  const [box, emphasis = '', inside = ''] = LEADING_BOX.exec(text) ?? [];
  if (box === undefined) return undefined;
  const start = emphasis.length + 1;
  return { start, end: start + inside.length, inside, ticked: /[xX✓✔]/.test(inside), length: box.length };
}

/** Emphasis that goes on over the words stays: `**[ ] Bake**` is `**Bake**`, and `**[ ]** Bake` is `Bake`. */
export function withoutLeadingBox(text: string): string {
  return text.replace(LEADING_BOX, (_box, emphasis, _inside, closing) => (closing === undefined ? emphasis : ''));
}
