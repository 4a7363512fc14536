import measure from 'fast-string-truncated-width';
import stringWidth from 'fast-string-width';
import { wrapAnsi } from 'fast-wrap-ansi';
import picocolors from 'picocolors';
import type { Env } from '../base/home.ts';
import { oneLine, printable } from '../base/text.ts';

export type Paint = (text: string) => string;

/** Where output goes. A pipe has no width, so nothing is cut or wrapped for it. */
export interface Screen {
  isTerminal: boolean;
  width: number;
  colors: ReturnType<typeof picocolors.createColors>;
}

export interface Cell {
  text: string;
  paint?: Paint;
}

export interface Column {
  /** It may be cut down to this width. */
  min?: number;
  /** When cutting is not enough, columns leave in this order. */
  drop?: number;
}

const GAP = '  ';

export function screenOf(stream: { isTTY?: boolean; columns?: number }, env: Env = process.env): Screen {
  const isTerminal = Boolean(stream.isTTY);
  const wanted = env.FORCE_COLOR ? !/^(0|false)$/.test(env.FORCE_COLOR) : isTerminal && env.TERM !== 'dumb';
  const width = isTerminal ? stream.columns || 80 : Number.POSITIVE_INFINITY;
  return { isTerminal, width, colors: picocolors.createColors(wanted && !env.NO_COLOR) };
}

/** At most `width` columns of one line, with an ellipsis where it was cut. */
export function truncate(text: string, width: number): string {
  const { truncated, index } = measure(text, { limit: width, ellipsis: '…' });
  return truncated ? `${text.slice(0, index).trimEnd()}…` : text;
}

/** Text from anywhere as safe lines of at most `width` columns. A word that is longer is broken only if `hard`. */
export function wrap(text: string, width: number, hard = false): string[] {
  const lines = printable(text).replaceAll('\t', '  ').split('\n');
  const room = Math.max(width, 10);
  return lines.flatMap((line) => {
    if (stringWidth(line) <= room) return [line];
    // Indented output, such as a stack trace, keeps its shape.
    const indent = ' '.repeat(Math.min(line.length - line.trimStart().length, room / 2));
    const wrapped = wrapAnsi(line, room - indent.length, { hard });
    return wrapped.split('\n').map((part) => indent + part);
  });
}

/** One aligned line for each row, fitted to `width`. A column that is empty throughout takes no room. */
export function table(width: number, columns: Column[], cells: Cell[][]): string[] {
  const rows = cells.map((row) => row.map((cell) => ({ ...cell, text: oneLine(cell.text) })));
  let shown = columns
    .map((column, index) => {
      const full = rows.reduce((most, row) => Math.max(most, stringWidth(row[index]?.text ?? '')), 0);
      return { index, drop: column.drop, width: full, min: Math.min(column.min ?? full, full) };
    })
    .filter((column) => column.width > 0);
  const excess = (key: 'min' | 'width') =>
    shown.reduce((sum, each) => sum + each[key] + GAP.length, -GAP.length) - width;

  for (const leaving of shown.filter(({ drop }) => drop).sort((a, b) => (a.drop ?? 0) - (b.drop ?? 0))) {
    if (excess('min') > 0) shown = shown.filter((column) => column !== leaving);
  }
  for (const column of shown) column.width = Math.max(column.min, column.width - Math.max(excess('width'), 0));
  // The window is narrower than the least that reads well, and a cut line still beats a broken one.
  for (const column of shown.filter(({ index }) => columns[index]?.min)) {
    column.width = Math.max(Math.min(column.width, 4), column.width - Math.max(excess('width'), 0));
  }

  return rows.map((row) =>
    shown
      .map((column) => {
        const { text = '', paint = String } = row[column.index] ?? {};
        const cut = truncate(text, column.width);
        return (cut && paint(cut)) + ' '.repeat(Math.max(column.width - stringWidth(cut), 0));
      })
      .join(GAP)
      .trimEnd(),
  );
}

/** A table of which nothing may be cut, however narrow the window. */
export function aligned(rows: (Cell | string)[][]): string[] {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === 'string' ? { text: cell } : cell)));
  const columns = (cells[0] ?? []).map(() => ({}));
  return table(Number.POSITIVE_INFINITY, columns, cells);
}

/** Fields separated by tabs, for `cut` and `awk`. */
export function plainRow(fields: (string | number | null | undefined)[]): string {
  return fields.map((field) => oneLine(String(field ?? ''))).join('\t');
}
