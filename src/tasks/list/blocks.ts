import type { RootContent } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { frontmatterFromMarkdown } from 'mdast-util-frontmatter';
import { frontmatter } from 'micromark-extension-frontmatter';

/** Indented text stays text, so that a list which was pasted with its indentation is still one. */
const OPTIONS = {
  extensions: [{ disable: { null: ['codeIndented'] } }, frontmatter()],
  mdastExtensions: [frontmatterFromMarkdown()],
};
/** Markers that people type or that word processors put in, and that Markdown does not know. */
const OTHER_BULLET = /^([ \t]*)(?:[•◦▪●‣·–—][ \t]*|[-*](?=\[[ xX]?\] )|(?=\[[ xX]?\] |[☐☑☒✅] ))/gm;
const OTHER_NUMBER = /^([ \t]*)(?:\((\d+)\) |(\d+)[.)](?=\p{L}))/gmu;

/** A top-level part of a Markdown text. `text` is as it was written, less its marker and its indentation. */
export interface Block {
  kind: 'heading' | 'item' | 'prose';
  text: string;
  line: number;
  /** Of a heading. */
  depth?: number;
  /** Of an item in a numbered list. */
  number?: number;
}

export function readBlocks(source: string): Block[] {
  const written = source
    .replaceAll('\u00a0', ' ')
    .replace(/^(#{1,6})(?=\p{Lu})/gmu, '$1 ')
    .replace(OTHER_BULLET, '$1- ')
    .replace(OTHER_NUMBER, '$1$2$3. ');
  const [lines, original] = [written.split('\n'), source.split('\n')];
  const blocks: Block[] = [];
  let listColumn = 0;

  for (const node of fromMarkdown(written, OPTIONS).children) {
    const { first, last, column } = placeOf(node);
    const previous = blocks.at(-1);
    const text = dedent(original.slice(first - 1, last));
    if (node.type === 'yaml' || node.type === 'thematicBreak' || /^<!--.*-->$/s.test(text)) continue;
    if (node.type === 'heading') {
      const title = (lines[first - 1] ?? '').replace(/^\s*#+\s*|\s+#+\s*$/g, '').trim();
      blocks.push({ kind: 'heading', text: title, line: first, depth: node.depth });
    } else if (node.type !== 'list') {
      blocks.push({ kind: 'prose', text, line: first });
    } else if (previous?.kind === 'item' && (column > listColumn || (previous.number && !node.ordered))) {
      // Markdown nests bullets under a number only from three spaces on, which few people know.
      previous.text += `\n${text}`;
    } else {
      listColumn = column;
      for (const item of node.children.map(placeOf)) {
        const [, number, start = ''] = /^\s*(?:(\d+)[.)]|\S)\s*(.*)/.exec(lines[item.first - 1] ?? '') ?? [];
        const whole = `${start.trim()}\n${dedent(original.slice(item.first, item.last))}`.trim();
        blocks.push({ kind: 'item', text: whole, line: item.first, number: number ? Number(number) : undefined });
      }
    }
  }
  return blocks;
}

function placeOf({ position }: RootContent) {
  return { first: position?.start.line ?? 1, last: position?.end.line ?? 1, column: position?.start.column ?? 1 };
}

function dedent(lines: string[]): string {
  const indents = lines.filter((line) => line.trim()).map((line) => line.search(/\S/));
  const common = indents.reduce((least, indent) => Math.min(least, indent), Number.POSITIVE_INFINITY);
  return lines
    .map((line) => line.slice(common))
    .join('\n')
    .trimEnd();
}
