import { type Span, startOfLine } from '../../base/splice.ts';
import { beforeAppendix, endAbove, ownLines } from './extent.ts';
import { plain } from './inline.ts';
import type { Line } from './lines.ts';
import type { Heading } from './phase-headings.ts';
import { listHeading, readSection, type Section } from './section.ts';
import { type Mark, marksAt, signsOfValue } from './status.ts';
import type { Row } from './table.ts';
import { readTitle, type Title } from './title.ts';

/** A place where a file presents a phase: a heading with its section, a table's row, or a line of a list. */
export interface Found {
  line: Line;
  title: Title;
  /** The text that holds its name. */
  nameIn: Span;
  section: Section;
  marks: Mark[];
  /** From the start of its first line to the end of its last. */
  whole: Span;
  /** The rule that parts it from its neighbour, where every two phases have one between them. */
  rule?: Span;
  row?: Row;
  /** The lines that stand in one list with it, and itself. */
  list?: Found[];
  /** The rows and lines of summaries that repeat it. */
  repeats: Found[];
}

export interface Document {
  file: string;
  source: string;
  lines: readonly Line[];
  headings: readonly Heading[];
}

/** In a list, a bold title is followed by a description, and any title by a count of its plans. */
const AFTER_NAME = /(?<=\*\*[^*]*[:：.–—-][^*]*[^*\s:：.–—-][^*]*\*\*).*|\s\(\d+\/\d+ plans?\).*/;

export function fromHeadings({ file, source, lines }: Document, headings: readonly Heading[]): Found[] {
  const between = lines.slice(headings[0]?.at ?? 0, headings.at(-1)?.at ?? 0);
  const usual = new Set(between.flatMap((line) => (listHeading(line) ? `${line.depth} ${listHeading(line)}` : [])));
  const isRuled = headings.length > 1 && headings.slice(1).every(({ at }) => lines[at - 1]?.kind === 'rule');
  return headings.map(({ line, at, title }, index) => {
    // After the last phase, "Tasks" on its level may be the whole project's, unless other phases have that too.
    const isOwnList = (next: Line | undefined) => {
      const name = next?.depth === line.depth ? listHeading(next) : undefined;
      return name !== undefined && (usual.has(`${line.depth} ${name}`) || headings.length === 1);
    };
    const limit = headings[index + 1]?.at ?? lines.length;
    let to = at + 1;
    while (to < limit && (isOwnList(lines[to]) || !endsSection(lines[to], line, title))) to++;
    const following = lines.slice(at + 1, to);
    const own = ownLines(headings[index + 1] ? following : beforeAppendix(following, line, between), title);
    const next = lines[at + 1 + own.length];
    const rule = index > 0 ? lines[at - 1] : next;
    const whole = { start: startOfLine(source, line.whole.start), end: endAbove(source, next) };
    const found = presented(line, title, readSection(file, own), whole);
    return isRuled && rule?.kind === 'rule' ? { ...found, rule } : found;
  });
}

export function fromRow({ file }: Document, row: Row): Found[] {
  const { line, cells } = row;
  const first = cells.phase ?? cells.name;
  if (!first?.text) return [];
  const written = readTitle(first.text);
  const isOnlyId =
    cells.phase !== undefined && written.id === null && /^(\d+(\.\d+)*[a-z]?|[A-Z]\d*|[IVX]+)$/.test(written.name);
  const hasNoName = isOnlyId || written.name === written.label + written.id;
  const nameIn = (hasNoName && [cells.name, cells.description].find((cell) => cell?.text)) || first;
  const id = isOnlyId ? written.name : (written.id ?? (plain(cells.id?.text ?? '') || null));
  const title = { ...written, id, name: nameIn === first ? written.name : plain(nameIn.text.slice(0, 600)) };
  const inStatus = cells.status ? marksAt(signsOfValue(cells.status.text), line, cells.status.start) : [];
  const marks = [...marksAt(title.signs, line, first.start), ...inStatus];
  return [{ ...presented(line, title, readSection(file, []), line.whole), nameIn, marks, row }];
}

/** "- [x] Phase 0: Dough" with what is nested in it, or a bold "Phase 0: Dough" with what follows it. */
export function fromLines({ file }: Document, lines: readonly Line[], kind: 'item' | 'text'): Found[] {
  const starts = lines.flatMap((line, at) => {
    if (line.kind !== kind || line.depth !== (kind === 'item' ? 1 : 0) || line.text.startsWith('|')) return [];
    const title = readTitle(line.text);
    const { style, separator, name, label, id } = title;
    const standsOut = line.text.includes('**') || separator.trim() !== '' || name === label + id;
    if (style !== 'labelled' || !standsOut || /^[-–]\d/.test(separator + name)) return [];
    const length = AFTER_NAME.exec(line.text.slice(0, 200))?.index ?? line.text.length;
    return [{ line, at, length, title: { ...title, name: readTitle(line.text.slice(0, length)).name } }];
  });
  let [list, listEnd]: [Found[], number] = [[], -1];
  return starts.map(({ line, at, length, title }, index) => {
    const following = lines.slice(at + 1, starts[index + 1]?.at);
    const stop = following.findIndex((each) =>
      kind === 'item' ? each.start >= line.whole.end : each.kind === 'heading',
    );
    const below = stop === -1 ? following : following.slice(0, stop);
    const untilNext = starts[index + 1] ? below : beforeAppendix(below, line, lines.slice(starts[0]?.at, at));
    const body = ownLines(untilNext, title);
    const nested = body.map((each) => ({ ...each, depth: each.depth - line.depth }));
    const whole = { start: line.whole.start, end: Math.max(line.whole.end, body.at(-1)?.end ?? 0) };
    if (at !== listEnd) list = [];
    listEnd = at + 1 + body.length;
    const nameIn = { start: line.start, end: line.start + length };
    const found = { ...presented(line, title, readSection(file, nested), whole), nameIn, list };
    list.push(found);
    return found;
  });
}

function presented(line: Line, title: Title, section: Section, whole: Span): Found {
  const marks = [...marksAt(title.signs, line), ...section.marks];
  return { line, title, nameIn: line, section, marks, whole, repeats: [] };
}

/** Every place that presents the phase, its own first. */
export function withRepeats(phase: Found): Found[] {
  return [phase, ...phase.repeats];
}

/** "Phase 2 checks" is more of phase 2, even on the same level. */
function endsSection(next: Line | undefined, heading: Line, { id }: Title): boolean {
  if (next?.kind !== 'heading' || next.depth > heading.depth) return false;
  const title = readTitle(next.text);
  return next.depth < heading.depth || title.style !== 'labelled' || title.id !== id;
}
