import type { Nodes, Table, TableCell } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { frontmatterFromMarkdown } from 'mdast-util-frontmatter';
import { gfmTableFromMarkdown } from 'mdast-util-gfm-table';
import { frontmatter } from 'micromark-extension-frontmatter';
import { gfmTable } from 'micromark-extension-gfm-table';
import { lineNumberAt, type Span } from '../../base/splice.ts';
import { printable } from '../../base/text.ts';
import { errorAt, type Problem } from '../model.ts';

/** A line that says something: code, comments and front matter yield none. The span leaves out `#` and bullets. */
export interface Line extends Span {
  kind: 'heading' | 'item' | 'text' | 'rule' | 'unclosed';
  number: number;
  text: string;
  /** Of a heading, its level; otherwise how many lists it is in. */
  depth: number;
  /** The whole heading, or the whole item with what is nested in it. */
  whole: Span;
  /** Whether it goes on from the line above, in one paragraph. */
  continues: boolean;
  /** Of a row in a table's body. The spans of its cells count from the line's start. */
  row?: { header: string[]; cells: Span[] };
  /** Of a heading inside code or a comment. A block that `opensTwice` has most likely lost its end. */
  hiddenBy?: { block: string; linesAbove: number; opensTwice: boolean };
}

/** Only blocks matter, since edits work on the source. Indented text stays text, so that it cannot hide a step. */
const OFF = `attention autolink characterEscape characterReference codeText codeIndented definition hardBreakEscape
  htmlText labelStartImage labelStartLink labelEnd`.split(/\s+/);
const PARSER_OPTIONS = {
  extensions: [{ disable: { null: OFF } }, gfmTable()],
  mdastExtensions: [gfmTableFromMarkdown()],
};
const FRONT_MATTER_OPTIONS = { extensions: [frontmatter()], mdastExtensions: [frontmatterFromMarkdown()] };
const DEEP_NESTING = /^(?![-* \t]+$)(?:[ \t]*(?:>|(?:[-*+]|\d+[.)])[ \t])){50}|^[ \t]{200,}[-*+\d>]/m;
/** Where no block can go on: at a heading, at an outermost item, or at the margin after a blank line. */
const CUT = /(?<=[\r\n])(?:(#{1,6} )|(?:[-*+]|\d{1,9}[.)]) \S)|(?<=\n\r?\n|\r\r)\S/g;
const MAX_LINES = 20_000;
const MAX_PIECE_LINES = 4000;
const MAX_REMEMBERED_CHARS = 2 ** 22;
const MAX_PIECE_CHARS = 4000;
const MAX_FRONT_MATTER_CHARS = 16_000;

const remembered = new Map<string, Line[]>();
let rememberedChars = 0;

/**
 * The parser's time grows faster than its input, so the text is parsed in pieces that begin where no block can go
 * on. A piece that ends inside a fence or a comment was cut too early, and grows until it does not.
 */
export function readLines(file: string, source: string): { lines: Line[]; hidden: Line[]; problems: Problem[] } {
  const nesting = DEEP_NESTING.exec(source);
  if (nesting) throw tooLarge(file, lineNumberAt(source, nesting.index), 'lists or quotes are nested too deeply');
  if (lineNumberAt(source, source.trimEnd().length) > MAX_LINES)
    throw tooLarge(file, MAX_LINES, 'the file is too long');
  const cuts = cutsOf(source);
  const all: Line[] = [];
  let linesBefore = lineNumberAt(source, cuts[0] ?? 0) - 1;
  for (let from = 0, size = 1; from < cuts.length - 1; ) {
    const to = Math.min(from + size, cuts.length - 1);
    const offset = cuts[from] ?? 0;
    const piece = source.slice(offset, cuts[to]);
    const length = lineNumberAt(piece, piece.length) - 1;
    if (length > MAX_PIECE_LINES)
      throw tooLarge(file, linesBefore + 1, 'a block near here is too long, or never closed');
    const found = parsePiece(piece);
    if (found.at(-1)?.kind === 'unclosed' && to < cuts.length - 1) {
      size *= 2;
      continue;
    }
    for (const line of found) {
      const number = line.number + linesBefore;
      all.push({ ...line, ...shift(line, offset), whole: shift(line.whole, offset), number });
    }
    linesBefore += length;
    [from, size] = [to, 1];
  }
  const lines = all.filter(({ hiddenBy }) => !hiddenBy);
  const hidden = all.filter(({ hiddenBy }) => hiddenBy);
  return { lines, hidden, problems: lines.flatMap((line) => problemsOnLine(file, line)) };
}

function cutsOf(source: string): number[] {
  const cuts = [endOfFrontMatter(source)];
  for (const { index, 1: heading } of source.matchAll(CUT)) {
    const length = index - (cuts.at(-1) ?? 0);
    // Each call of the parser has a price, which a short section is not worth.
    if (length > (heading ? MAX_PIECE_CHARS / 4 : MAX_PIECE_CHARS)) cuts.push(index);
  }
  return [...cuts, source.length];
}

/** Without a key at its top, it is taken for two rules, since there may be a phase between them. */
function endOfFrontMatter(source: string): number {
  if (!/^---\s+[\w-]+:/.test(source)) return 0;
  const [first] = fromMarkdown(source.slice(0, MAX_FRONT_MATTER_CHARS), FRONT_MATTER_OPTIONS).children;
  return first?.type === 'yaml' ? spanOf(first).end : 0;
}

/** Pieces are remembered, since the whole plan is read again after each edit, which changes only one of them. */
function parsePiece(piece: string): Line[] {
  const known = remembered.get(piece);
  if (known) return known;
  // The parser would drop a byte order mark, and every offset with it.
  const lines = linesOf(fromMarkdown(piece.replace(/^\ufeff/, ' '), PARSER_OPTIONS), piece, 0);
  rememberedChars += piece.length;
  if (rememberedChars > MAX_REMEMBERED_CHARS) {
    remembered.clear();
    rememberedChars = piece.length;
  }
  remembered.set(piece, lines);
  return lines;
}

function linesOf(node: Nodes, source: string, depth: number): Line[] {
  const whole = spanOf(node);
  const raw = source.slice(whole.start, whole.end);
  const number = node.position?.start.line ?? 1;
  const line: Line = { kind: 'text', number, text: '', depth, ...whole, whole, continues: false };
  switch (node.type) {
    case 'heading': {
      const [text] = node.children.flatMap((child) => linesOf(child, source, depth));
      // A rule straight below a field makes a heading of it, which nobody meant.
      if (!raw.startsWith('#') && /^[*_|].*[:|]|[\r\n].+[\r\n]/.test(raw)) return split(line, raw).slice(0, -1);
      return [{ ...(text ?? line), kind: 'heading', depth: node.depth, whole }];
    }
    case 'paragraph':
    case 'text':
    case 'tableRow':
      return split(line, raw);
    case 'table':
      return rowsOf(node, source, depth);
    case 'html':
      if (!raw.trimStart().startsWith('<!--')) return /^\s*<(pre|script|style)/i.test(raw) ? [] : split(line, raw);
      if (!raw.includes('-->')) return [{ ...line, kind: 'unclosed', text: 'comment' }];
      return raw.split('-->', 1).join().split('<!--').length > 2 ? headingsIn(line, raw, 'comment', true) : [];
    case 'code': {
      if (!isClosed(raw)) return [{ ...line, kind: 'unclosed', text: 'code fence' }];
      if (/^(md|markdown)$/i.test(node.lang ?? '')) return [];
      const fence = /^[`~]+/.exec(raw.trimStart())?.[0];
      return headingsIn(line, raw, 'code fence', new RegExp(`^${fence}\\w`, 'm').test(node.value));
    }
    case 'thematicBreak':
      return [{ ...line, kind: 'rule' }];
    case 'listItem': {
      const [first, ...rest] = node.children.flatMap((child) => linesOf(child, source, depth + 1));
      return first ? [first.kind === 'text' ? { ...first, kind: 'item', whole } : first, ...rest] : [];
    }
    default:
      return 'children' in node ? node.children.flatMap((child) => linesOf(child, source, depth)) : [];
  }
}

function headingsIn(line: Line, raw: string, block: string, opensTwice: boolean): Line[] {
  return raw.split(/\r\n?|\n/).flatMap((written, linesAbove) => {
    const [, hashes, text = ''] = /^(#{1,6}) (.*)/.exec(written) ?? [];
    const hiddenBy = { block, linesAbove, opensTwice };
    return hashes
      ? { ...line, kind: 'heading', number: line.number + linesAbove, depth: hashes.length, text, hiddenBy }
      : [];
  });
}

function rowsOf({ children: rows }: Table, source: string, depth: number): Line[] {
  const contents = rows.map((row) => row.children.map((cell) => contentOf(cell, source)));
  const header = (contents[0] ?? []).map(({ start, end }) => source.slice(start, end));
  return rows.flatMap((row, at) =>
    linesOf(row, source, depth).map((line) => {
      // To Markdown, a sentence straight below a table is one more row.
      if (at === 0 || !line.text.includes('|')) return line;
      const cells = (contents[at] ?? []).map((cell) => shift(cell, -line.start));
      return { ...line, row: { header, cells } };
    }),
  );
}

/** Without the bars and padding. In an empty cell, it is the place to write at. */
function contentOf(cell: TableCell, source: string): Span {
  const [text] = cell.children;
  if (text) return spanOf(text);
  const { start } = spanOf(cell);
  const inside = start + (source.startsWith('| ', start) ? 2 : 1);
  return { start: inside, end: inside };
}

function spanOf({ position }: Nodes): Span {
  return { start: position?.start.offset ?? 0, end: position?.end.offset ?? 0 };
}

export function shift({ start, end }: Span, by: number): Span {
  return { start: start + by, end: end + by };
}

/** A paragraph's lines. One that a person meant as a checkbox or a phase heading counts, though Markdown disagrees. */
function split(block: Line, raw: string): Line[] {
  return Array.from(raw.matchAll(/[^\r\n]+/g), ({ 0: written, index }, count): Line => {
    const [lead = '', bullet, hashes] =
      /^(?:\s|>(?!>{6}))*(?:((?:[-*+•]|\d+[.)])\s*(?=\[.?\]))|(#{1,6})\s*(?=phase\s))?/i.exec(written) ?? [];
    const text = written.slice(lead.length).trimEnd();
    const start = block.start + index + lead.length;
    const whole = { start: block.start + index, end: start + text.length };
    const kind = bullet ? 'item' : hashes ? 'heading' : 'text';
    const depth = hashes?.length ?? (bullet ? Math.max(block.depth, 1) : block.depth);
    const continues = count > 0 && kind === 'text' && !text.startsWith('</');
    return { kind, number: block.number + count, text, depth, start, end: whole.end, whole, continues };
  });
}

function isClosed(code: string): boolean {
  const [first = '', ...rest] = code.trim().split(/[\r\n]+/);
  const fence = /^(`+|~+)/.exec(first)?.[0] ?? '';
  const last = rest.at(-1)?.replace(/^[\s>]*/, '') ?? '';
  return last.startsWith(fence) && /^(`+|~+)$/.test(last);
}

function problemsOnLine(file: string, { kind, text, number }: Line): Problem[] {
  const problem = (message: string) => [{ file, line: number, message, blocks: true }];
  if (kind === 'unclosed') return problem(`This ${text} is never closed, so it hides what follows. Close it.`);
  if (/^[\p{Cc}\p{Cf}]/u.test(text) && /^[\s\p{Cf}]*(#{1,6}\s|([-*+]|\d+[.)])\s)/u.test(printable(text)))
    return problem('A colour code or an invisible character starts this line, so it is read as prose. Delete that.');
  return text.startsWith('<<<<<<< ') ? problem('A merge conflict starts here. Resolve it.') : [];
}

function tooLarge(file: string, line: number, problem: string): Error {
  return errorAt('too_large', { file, line, message: `${problem}. Move that part to a file of its own.` });
}
