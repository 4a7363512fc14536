import type { Span } from '../files/splice.ts';
import { fold } from '../model.ts';
import { plain } from './inline.ts';
import type { Line } from './lines.ts';

interface Cell extends Span {
  text: string;
}

type Column = 'phase' | 'id' | 'name' | 'description' | 'status' | 'other';

export interface Row {
  line: Line;
  columns: Column[];
  cells: Partial<Record<Column, Cell>>;
}

const COLUMNS: [Column, RegExp][] = [
  ['phase', /^(phase|stage|milestone|fase|阶段|階段)(id|no|number|#)?$/],
  ['id', /^(#|id|no|number)$/],
  ['name', /^(phase)?(name|title)$/],
  ['description', /^(description|goal|focus|summary|scope|theme)$/],
  ['status', /^(status|state|done|状态)$/],
];

/** The rows of every table that has a column of phases. Tables are no part of CommonMark, so they arrive as text. */
export function readPhaseRows(lines: readonly Line[]): Row[] {
  const rows: Row[] = [];
  let columns: Column[] = [];
  for (const [at, line] of lines.entries()) {
    const above = lines[at - 1];
    if (!line.continues || !line.text.includes('|')) {
      columns = [];
    } else if (above && /^[\s|:-]+$/.test(line.text)) {
      const names = cellsOf(above).map(({ text }) => fold(plain(text.slice(0, 100))));
      columns = names.map((name) => COLUMNS.find(([, pattern]) => pattern.test(name))?.[0] ?? 'other');
    } else if (columns.includes('phase') || (columns.includes('name') && columns.includes('status'))) {
      const cells = cellsOf(line).map((cell, index) => [columns[index] ?? 'other', cell] as const);
      rows.push({ line, columns, cells: Object.fromEntries(cells.reverse()) });
    }
  }
  return rows;
}

function cellsOf({ text, start }: Line): Cell[] {
  let offset = start;
  const cells = text.split(/(?<!\\)\|/).map((written) => {
    const trimmed = written.trim();
    const from = offset + (trimmed === '' ? Math.min(1, written.length) : written.indexOf(trimmed));
    offset += written.length + 1;
    return { text: trimmed, start: from, end: from + trimmed.length };
  });
  return cells.slice(text.startsWith('|') ? 1 : 0, text.endsWith('|') ? -1 : undefined);
}
