import type { ChangeData } from 'react-diff-view';
import type { Hunk } from '../../../api/diff/files.ts';

const CONTEXT = 3;

/** A line of a diff, as the library that draws it takes one. */
export type Line = ChangeData & { ending: 'LF' | 'CRLF' | 'none'; hunk: number };

/** Lines that are shown together, or else folded away together. `start` is the place of the first among all lines. */
export interface Run {
  start: number;
  lines: Line[];
  isFolded: boolean;
}

export function linesOf(hunks: Hunk[]): Line[] {
  return hunks.flatMap(({ oldStart, newStart, text }, hunk) => {
    let [oldLineNumber, newLineNumber] = [oldStart, newStart];
    const rows = text.replace(/\n$/, '').split('\n');
    return rows.flatMap((row, index): Line | [] => {
      if (row.startsWith('\\')) return [];
      const isUnended = rows[index + 1]?.startsWith('\\');
      const ending = isUnended ? 'none' : row.endsWith('\r') ? 'CRLF' : 'LF';
      const content = row.slice(1).replace(/\r$/, isUnended ? '<U+000D>' : '');
      const changed = { content: content.replaceAll('\ufeff', '<U+FEFF>'), ending, hunk } as const;
      if (row[0] === '+') return { ...changed, type: 'insert', isInsert: true, lineNumber: newLineNumber++ };
      if (row[0] === '-') return { ...changed, type: 'delete', isDelete: true, lineNumber: oldLineNumber++ };
      const numbers = { oldLineNumber: oldLineNumber++, newLineNumber: newLineNumber++ };
      return { content, ending, hunk, type: 'normal', isNormal: true, ...numbers };
    });
  });
}

/** Its number in the new version, or in the old if it was removed. */
export function numberOf(line: ChangeData): number {
  return line.type === 'normal' ? line.newLineNumber : line.lineNumber;
}

/** Shows what changed and what `isWanted`, with some lines around, and the places in `opened`. The rest is folded. */
export function runsOf(lines: Line[], isWanted: (line: Line) => boolean, opened: [from: number, to: number][]): Run[] {
  const isShown = lines.map(() => false);
  for (const [index, line] of lines.entries()) {
    if (line.type !== 'normal' || isWanted(line)) isShown.fill(true, Math.max(0, index - CONTEXT), index + CONTEXT + 1);
  }
  for (const [from, to] of opened) isShown.fill(true, from, to);
  const runs: Run[] = [];
  for (const [index, line] of lines.entries()) {
    const last = runs.at(-1);
    if (last?.isFolded === !isShown[index] && last.lines[0]?.hunk === line.hunk) last.lines.push(line);
    else runs.push({ start: index, lines: [line], isFolded: !isShown[index] });
  }
  // A fold takes a line's room itself.
  return runs.map((run) => (run.lines.length <= 2 ? { ...run, isFolded: false } : run));
}

/** Puts each removed line before the added one that takes its place, which is how the two come to stand side by side. */
export function interleave(lines: Line[]): Line[] {
  const blocks: { removed: Line[]; others: Line[] }[] = [];
  for (const [index, line] of lines.entries()) {
    const previous = lines[index - 1]?.type ?? 'normal';
    const goesOn = line.type === 'insert' ? previous !== 'normal' : line.type === 'delete' && previous === 'delete';
    if (!goesOn) blocks.push({ removed: [], others: [] });
    blocks.at(-1)?.[line.type === 'delete' ? 'removed' : 'others'].push(line);
  }
  return blocks.flatMap(({ removed, others }) => [
    ...removed.flatMap((line, index) => [line, ...others.slice(index, index + 1)]),
    ...others.slice(removed.length),
  ]);
}

/** Such as "LF → CRLF", when the lines differ in nothing else. */
export function onlyLineEnds(lines: Line[]): string | undefined {
  const [removed = [], added = []] = ['delete', 'insert'].map((kind) => lines.filter(({ type }) => type === kind));
  const isPair = (line: Line, index: number) => {
    const other = added[index];
    return line.content === other?.content && line.ending !== other.ending;
  };
  if (removed.length === 0 || removed.length !== added.length || !removed.every(isPair)) return undefined;
  return [removed, added].map((side) => [...new Set(side.map(({ ending }) => ending))].join(', ')).join(' → ');
}
