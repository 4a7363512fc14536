import { memoize } from '../../base/collections.ts';
import type { SourceFile } from './model.ts';

const lineStarts = memoize(({ text }: SourceFile) => [
  0,
  ...Array.from(text.matchAll(/\r\n?|\n/g), (lineEnd) => lineEnd.index + lineEnd[0].length),
]);

/** The line and column of an offset, both from 1. */
export function positionOf(file: SourceFile, offset: number): { line: number; column: number } {
  const starts = lineStarts(file);
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
}
