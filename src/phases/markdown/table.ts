import type { Span } from '../files/splice.ts';
import { fold, type Problem } from '../model.ts';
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

/** The rows of every table that has a column of phases. */
export function readPhaseRows(lines: readonly Line[]): Row[] {
  return lines.flatMap((line) => {
    if (!line.row) return [];
    const columns = line.row.header.map(columnNamed);
    if (!listsPhases(columns)) return [];
    const cells: Row['cells'] = {};
    for (const [at, { start, end }] of line.row.cells.entries()) {
      const cell = { text: line.text.slice(start, end), start: line.start + start, end: line.start + end };
      cells[columns[at] ?? 'other'] ??= cell;
    }
    return { line, columns, cells };
  });
}

/** Tables of phases that Markdown takes for plain text, and that would else be passed over in silence. */
export function malformedTables(file: string, lines: readonly Line[]): Problem[] {
  const message = 'This table is not read. Put a blank line above it, and give this row as many cells as the header.';
  return lines.flatMap(({ text, number, continues }, at) => {
    const header = continues && /^[\s|:-]+$/.test(text) && text.includes('|') ? lines[at - 1] : undefined;
    return header && listsPhases(header.text.split('|').map(columnNamed)) ? { file, line: number, message } : [];
  });
}

function listsPhases(columns: readonly Column[]): boolean {
  return columns.includes('phase') || (columns.includes('name') && columns.includes('status'));
}

function columnNamed(heading: string): Column {
  const name = fold(plain(heading.slice(0, 100)));
  return COLUMNS.find(([, pattern]) => pattern.test(name))?.[0] ?? 'other';
}
