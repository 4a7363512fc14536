import { endOfContent, type Span, startOfLine } from '../files/splice.ts';
import { fold, foldId, type Problem } from '../model.ts';
import { plain } from './inline.ts';
import type { Line } from './lines.ts';
import { barePhases, evidentPhases, type Heading } from './phase-headings.ts';
import { listHeading, readField, readSection, type Section } from './section.ts';
import { type Mark, marksOfValue } from './status.ts';
import { type Row, readPhaseRows } from './table.ts';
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
  row?: Row;
  /** The rows and lines of summaries that repeat it. */
  repeats: Found[];
}

interface Document {
  file: string;
  source: string;
  lines: readonly Line[];
  headings: readonly Heading[];
}

/** A file has one way of presenting its phases. The surest way that it uses wins, and the others are summaries. */
export function findPhases(document: Document): { phases: Found[]; problems: Problem[] } {
  const { file, lines, headings } = document;
  const sections = fromHeadings(document, evidentPhases(headings));
  const outside = linesOutside(lines, sections);
  const rows = readPhaseRows(outside).flatMap((row) => fromRow(document, row));
  const listed = fromLines(document, outside);
  const phases = [sections, rows, listed].find((each) => each.length > 0);
  if (!phases) return { phases: fromHeadings(document, barePhases(headings)), problems: [] };

  // A key that two phases have leads to neither.
  const byKey = new Map<string, Found | undefined>();
  for (const phase of phases) for (const key of keysOf(phase)) byKey.set(key, byKey.has(key) ? undefined : phase);
  const problems: Problem[] = [];
  // A summary at the end of the file lies in the last phase's section.
  const laterRows = readPhaseRows(lines.filter(({ start }) => start > (sections.at(-1)?.line.end ?? Infinity)))
    .filter(({ line, columns }) => columns.includes('phase') && line.start < (sections.at(-1)?.whole.end ?? 0))
    .flatMap((row) => fromRow(document, row));
  for (const summary of [rows, listed, laterRows].filter((each) => each !== phases).flat()) {
    const matches = keysOf(summary).filter((key) => byKey.has(key));
    matches
      .map((key) => byKey.get(key))
      .find(Boolean)
      ?.repeats.push(summary);
    if (summary.title.id !== null && summary.marks.length > 0 && matches.length === 0) {
      const message = `Phase ${summary.title.id} is only in this summary, so it is left out. Give it a section.`;
      problems.push({ file, line: summary.line.number, message });
    }
  }
  return { phases, problems };
}

function fromHeadings({ file, source, lines }: Document, headings: readonly Heading[]): Found[] {
  const between = lines.slice(headings[0]?.at ?? 0, headings.at(-1)?.at ?? 0);
  const usual = new Set(between.flatMap((line) => (listHeading(line) ? `${line.depth} ${listHeading(line)}` : [])));
  return headings.map(({ line, at, title }, index) => {
    // After the last phase, "Tasks" on its level may be the whole project's, unless other phases have that too.
    const isOwnList = (next: Line | undefined) => {
      const name = next?.depth === line.depth ? listHeading(next) : undefined;
      return name !== undefined && (usual.has(`${line.depth} ${name}`) || headings.length === 1);
    };
    const limit = headings[index + 1]?.at ?? lines.length;
    let to = at + 1;
    while (to < limit && (isOwnList(lines[to]) || !endsSection(lines[to], line, title))) to++;
    if (to === lines.length) to = footerStart(lines, at);
    const section = readSection(file, lines.slice(at + 1, to));
    const next = lines[to];
    const end = endOfContent(source, next ? startOfLine(source, next.whole.start) : source.length);
    const whole = { start: startOfLine(source, line.whole.start), end };
    return { line, title, nameIn: line, section, marks: [...title.marks, ...section.marks], whole, repeats: [] };
  });
}

/** "Phase 2 checks" is more of phase 2, even on the same level. */
function endsSection(next: Line | undefined, heading: Line, { id }: Title): boolean {
  if (next?.kind !== 'heading' || next.depth > heading.depth) return false;
  const title = readTitle(next.text, { start: next.start, line: next.number });
  return next.depth < heading.depth || title.style !== 'labelled' || title.id !== id;
}

/** A last rule with only prose below it ends the file, and is no part of the last phase. */
function footerStart(lines: readonly Line[], after: number): number {
  const rule = lines.findLastIndex((line) => line.kind !== 'text' || readField(line) !== undefined);
  return rule > after && lines[rule]?.kind === 'rule' ? rule : lines.length;
}

function fromRow({ file }: Document, row: Row): Found[] {
  const { line, cells } = row;
  const first = cells.phase ?? cells.name;
  if (!first?.text) return [];
  const place = ({ start }: Span) => ({ start, line: line.number });
  const written = readTitle(first.text, place(first));
  const isOnlyId = cells.phase !== undefined && /^(\d+(\.\d+)*[a-z]?|[A-Z]\d*|[IVX]+)$/.test(written.name);
  const hasNoName = isOnlyId || written.name === written.label + written.id;
  const nameIn = (hasNoName && [cells.name, cells.description].find((cell) => cell?.text)) || first;
  const id = isOnlyId ? written.name : (written.id ?? (plain(cells.id?.text ?? '') || null));
  const title = { ...written, id, name: nameIn === first ? written.name : plain(nameIn.text.slice(0, 600)) };
  const marks = [...title.marks, ...(cells.status ? marksOfValue(cells.status.text, place(cells.status)) : [])];
  return [{ line, title, nameIn, section: readSection(file, []), marks, whole: line.whole, row, repeats: [] }];
}

/** "- [x] Phase 0: Dough" with what is nested in it, or a bold "Phase 0: Dough" with what follows it. */
function fromLines({ file }: Document, lines: readonly Line[]): Found[] {
  const starts = lines.flatMap((line, at) => {
    const couldBe = line.kind === 'item' ? line.depth === 1 : line.kind === 'text' && line.depth === 0;
    if (!couldBe || line.text.startsWith('|')) return [];
    const title = readTitle(line.text, { start: line.start, line: line.number });
    const standsOut =
      line.text.includes('**') || title.separator.trim() !== '' || title.name === title.label + title.id;
    return title.style === 'labelled' && standsOut ? [{ line, at, title }] : [];
  });
  const items = starts.filter(({ line }) => line.kind === 'item');
  const chosen = items.length > 0 ? items : starts;
  return chosen.map(({ line, at, title }, index) => {
    const following = lines.slice(at + 1, chosen[index + 1]?.at);
    const stop = following.findIndex((each) =>
      line.kind === 'item' ? each.start >= line.whole.end : each.kind === 'heading',
    );
    const body = stop === -1 ? following : following.slice(0, stop);
    const nested = body.map((each) => ({ ...each, depth: each.depth - line.depth }));
    const section = readSection(file, nested);
    const whole = { start: line.whole.start, end: Math.max(line.whole.end, body.at(-1)?.end ?? 0) };
    return { line, title, nameIn: line, section, marks: [...title.marks, ...section.marks], whole, repeats: [] };
  });
}

function linesOutside(lines: readonly Line[], sections: readonly Found[]): Line[] {
  let next = 0;
  return lines.filter(({ start }) => {
    while (start > (sections[next]?.whole.end ?? Infinity)) next++;
    return start < (sections[next]?.whole.start ?? Infinity);
  });
}

function keysOf({ title }: Found): string[] {
  return [...(title.id === null ? [] : [`id:${foldId(title.id)}`]), `name:${fold(title.name)}`];
}
