import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';

/** The parser's time grows faster than its input. */
const MAX_CHARS = 4000;
const BLOCKS = ['blockQuote', 'codeFenced', 'codeIndented', 'definition', 'headingAtx', 'list', 'setextUnderline'];
const ONLY_INLINE = { disable: { null: [...BLOCKS, 'thematicBreak', 'htmlFlow', 'htmlText'] } };
const TAGS = { strong: 'strong', emphasis: 'em' } as const;

export type Inline = string | { tag: 'strong' | 'em' | 'code'; children: Inline[] };

/** The emphasis and code of a line of Markdown. A link or an image is its words, and HTML stays text. */
export function inlineMarkdown(text: string): Inline[] {
  if (text.length > MAX_CHARS || !/[*_`[\\&]/.test(text)) return [text];
  return partsOf(fromMarkdown(text, { extensions: [ONLY_INLINE] }));
}

function partsOf(node: Nodes): Inline[] {
  if (node.type === 'text') return [node.value];
  if (node.type === 'inlineCode') return [{ tag: 'code', children: [node.value] }];
  if (node.type === 'image') return [node.alt ?? ''];
  if (!('children' in node)) return ['\n'];
  const gap = node.type === 'root' ? ['\n'] : [];
  const children = node.children.flatMap((child, at) => [...(at > 0 ? gap : []), ...partsOf(child)]);
  return node.type === 'strong' || node.type === 'emphasis' ? [{ tag: TAGS[node.type], children }] : children;
}
