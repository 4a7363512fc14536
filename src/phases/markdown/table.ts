import { groupBy } from '../../base/collections.ts';
import type { Span } from '../../base/splice.ts';
import { fold, type Problem } from '../model.ts';
import { plain } from './inline.ts';
import type { Line } from './lines.ts';
import { unitOf } from './title.ts';

interface Cell extends Span {
  text: string;
}

type Column = 'phase' | 'id' | 'name' | 'description' | 'status' | 'other';

export interface Row {
  line: Line;
  columns: Column[];
  /** The heading of its column of phases. */
  unit: string;
  cells: Partial<Record<Column, Cell>>;
}

const COLUMNS: [Column, RegExp][] = [
  ['phase', /^(phase|stage|milestone|fase|阶段|階段)(id|no|number|#)?$/],
  ['id', /^(#|id|no|number)$/],
  ['name', /^(phase)?(name|title)$/],
  ['description', /^(description|goal|focus|summary|scope|theme)$/],
  ['status', /^(status|state|done|状态)$/],
];

/** These may stand before the phase, and the table is still about phases. */
const WHEN = /^(weeks?|dates?|quarter|version|release|order|priority|\P{L}*)$/u;
/** A table with such a column has a row for each of those, and its phases only say where they belong. */
const OTHER_SUBJECT = /^(req(uirement)?|risk|decision)(id)?$/;

/** The rows of every table that is about phases: each row is of one, and no two are of the same. */
export function readPhaseRows(lines: readonly Line[]): Row[] {
  return [...groupBy(lines, ({ row }) => row?.header)].flatMap(([header, body]) => {
    const columns = header && columnsOf(header);
    if (!columns) return [];
    const unit = plain(header[columns.indexOf('phase')] ?? '');
    const rows = body.map((line) => ({ line, columns, unit, cells: cellsOf(line, columns) }));
    const phases = rows.flatMap(({ cells }) => cells.phase?.text || []);
    const countsOthers = rows.some(({ cells }) => cells.phase && /\p{L}{2}/u.test(cells.id?.text ?? ''));
    return countsOthers || new Set(phases).size < phases.length ? [] : rows;
  });
}

function cellsOf(line: Line, columns: readonly Column[]): Row['cells'] {
  const cells: Row['cells'] = {};
  for (const [at, { start, end }] of line.row?.cells.entries() ?? []) {
    const cell = { text: line.text.slice(start, end), start: line.start + start, end: line.start + end };
    cells[columns[at] ?? 'other'] ??= cell;
  }
  return cells;
}

/** Tables of phases that Markdown takes for plain text, and that would else be passed over in silence. */
export function malformedTables(file: string, lines: readonly Line[]): Problem[] {
  const message = 'This table is not read. Put a blank line above it, and give this row as many cells as the header.';
  return lines.flatMap(({ text, number, continues }, at) => {
    const header = continues && /^[\s|:-]+$/.test(text) && text.includes('|') ? lines[at - 1] : undefined;
    return header && columnsOf(header.text.replace(/^\|/, '').split('|')) ? { file, line: number, message } : [];
  });
}

/** Undefined unless the phase is what a row starts with. A milestone beside a phase is only its group. */
function columnsOf(header: readonly string[]): Column[] | undefined {
  const names = header.map((heading) => fold(plain(heading.slice(0, 100))));
  const all = names.map((name) => COLUMNS.find(([, pattern]) => pattern.test(name))?.[0] ?? 'other');
  const own = all.findIndex((column, at) => column === 'phase' && unitOf(names[at] ?? '') === 'phase');
  const phaseAt = own === -1 ? all.indexOf('phase') : own;
  const isAbout =
    phaseAt === -1
      ? all.includes('name') && all.includes('status')
      : all
          .slice(0, phaseAt)
          .every((column, at) => ['id', 'status', 'phase'].includes(column) || WHEN.test(names[at] ?? ''));
  if (!isAbout || names.some((name) => OTHER_SUBJECT.test(name))) return undefined;
  return all.map((column, at) => (column === 'phase' && at !== phaseAt ? 'other' : column));
}
