import type { SourceFile } from './model.ts';

const lineStarts = new WeakMap<SourceFile, number[]>();

/** The line and column of an offset, both from 1. */
export function positionOf(file: SourceFile, offset: number): { line: number; column: number } {
  const starts = lineStarts.get(file) ?? [0, ...Array.from(file.text.matchAll(/\r\n?|\n/g), endOfMatch)];
  lineStarts.set(file, starts);
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
}

function endOfMatch(match: RegExpExecArray): number {
  return match.index + match[0].length;
}
