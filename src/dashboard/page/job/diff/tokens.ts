import { diffWordsWithSpace } from 'diff';
import { type HunkData, type HunkTokens, pickRanges, type RangeTokenNode, tokenize } from 'react-diff-view';
import { highlight, languageOf } from './languages.ts';
import { interleave, type Line, numberOf } from './lines.ts';

/** Colouring holds the page up, so there is none beyond these. */
const MAX_COLOURED_CHARS = 150_000;
const MAX_LINE_CHARS = 1000;
const MAX_WORD_EDITS = 60;
/** Of two lines that share less, marking what differs would mark nearly everything. */
const MIN_SHARED = 0.4;

export function asHunk(changes: Line[]): HunkData {
  return { content: '', oldStart: 0, newStart: 0, oldLines: 0, newLines: 0, changes };
}

/** Whether these lines are few and short enough to be coloured. */
export function canColour(lines: Line[]): boolean {
  const lengths = lines.map(({ content }) => content.length);
  return lengths.every((each) => each <= MAX_LINE_CHARS) && lengths.reduce((a, b) => a + b, 0) <= MAX_COLOURED_CHARS;
}

/** The syntax of each line, the words that changed in it, and its end where that is worth a remark. */
export function tokensOf(path: string, lines: Line[]): HunkTokens {
  const language = canColour(lines) ? languageOf(path) : undefined;
  const enhancers = [pickRanges(...changedWords(lines))];
  const tokens = tokenize(
    [asHunk(lines)],
    language ? { highlight: true, refractor: { highlight }, language, enhancers } : { enhancers },
  );
  const isMixed = ['LF', 'CRLF'].every((kind) => lines.some(({ ending }) => ending === kind));
  for (const line of lines) {
    if (line.type === 'normal' || !(isMixed || line.ending === 'none')) continue;
    const value = line.ending === 'none' ? 'no line end' : line.ending;
    const remark = { type: 'remark', className: 'line-end', value };
    // The library takes a line whose only token is not text for an empty one.
    tokens[line.type === 'delete' ? 'old' : 'new'][numberOf(line) - 1]?.push({ type: 'text', value: '' }, remark);
  }
  return tokens;
}

function changedWords(lines: Line[]): [RangeTokenNode[], RangeTokenNode[]] {
  const [inOld, inNew]: [RangeTokenNode[], RangeTokenNode[]] = [[], []];
  const paired = interleave(lines);
  for (const [index, before] of paired.entries()) {
    const after = paired[index + 1];
    if (before.type !== 'delete' || after?.type !== 'insert' || !canColour([before, after])) continue;
    const parts = diffWordsWithSpace(before.content, after.content, { maxEditLength: MAX_WORD_EDITS }) ?? [];
    const shared = parts.flatMap(({ added, removed, value }) => (added || removed ? [] : value)).join('');
    if (shared.trim().length < MIN_SHARED * Math.min(before.content.trim().length, after.content.trim().length))
      continue;
    inOld.push(...rangesOf(before.lineNumber, parts, 'removed'));
    inNew.push(...rangesOf(after.lineNumber, parts, 'added'));
  }
  return [inOld, inNew];
}

function rangesOf(lineNumber: number, parts: ReturnType<typeof diffWordsWithSpace>, side: 'added' | 'removed') {
  const ranges: RangeTokenNode[] = [];
  let start = 0;
  for (const part of parts ?? []) {
    if (part[side === 'added' ? 'removed' : 'added']) continue;
    const [last, { length }] = [ranges.at(-1), part.value];
    // Two changed words with a space between them read as one change.
    if (part[side] && last && start - last.start - last.length <= 1) last.length = start + length - last.start;
    else if (part[side]) ranges.push({ type: 'edit', lineNumber, start, length });
    start += length;
  }
  return ranges;
}
