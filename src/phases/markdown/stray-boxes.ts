import type { Span } from '../../base/splice.ts';
import type { StrayBox } from '../model.ts';
import type { Line } from './lines.ts';
import { readPhaseRows } from './table.ts';

/** A bracket after a word is code, as in `string[ ]`. A symbol is a box only where it leads a line or a cell. */
const EMPTY_BOX = /(?<![\p{L}\p{N}\\])\[(?:\s{1,3}|[_~])\]|(?<=^|\|\s{0,3})[☐⬜🔲]/gu;
const QUOTED = /`[^`]*`|~~[^~]+~~|<!--.{0,500}?-->/g;
/** A legend on one line, or a box that is left over from a template and stands for nothing. */
const NO_WORK = /^[*_]*(legend|key)[*_]*[:：]|^\[\s*\]$/i;

/** The lines with an empty checkbox other than the `counted` ones, which are steps and statuses. */
export function findStrayBoxes(file: string, lines: readonly Line[], counted: readonly Span[]): StrayBox[] {
  const suspects = lines.filter(({ text }) => text.search(EMPTY_BOX) !== -1 && !NO_WORK.test(text));
  if (suspects.length === 0) return [];
  const known = new Set(counted.map(({ start }) => start));
  const summary = readPhaseRows(lines).filter(({ cells }) => cells.phase);
  const aboutPhases = new Set(summary.map(({ line }) => line));
  const isStray = ({ text, start }: Line) =>
    Array.from(text.replace(QUOTED, (quoted) => ' '.repeat(quoted.length)).matchAll(EMPTY_BOX)).some(
      ({ 0: box, index }) => !known.has(start + index + (box.startsWith('[') ? 1 : 0)),
    );
  return suspects
    .filter((line) => !aboutPhases.has(line) && isStray(line))
    .map(({ number, text }) => ({ file, line: number, text }));
}
