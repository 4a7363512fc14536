import { fold, foldId } from '../model.ts';
import type { Line } from './lines.ts';
import { barePhases, evidentPhases } from './phase-headings.ts';
import { type Document, type Found, fromHeadings, fromLines, fromRow } from './presentations.ts';
import { readPhaseRows } from './table.ts';
import { unitOf } from './title.ts';

/** What is listed under such a heading speaks of phases, and stands for none. */
const NOTES = /\b(notes?|risks|questions|decisions|dependencies|changelog|issues|blockers)$/i;

interface Phases {
  phases: Found[];
  /** The last one in the file's surest style, which new ones follow. */
  model: Found | undefined;
  /** Nothing but their level says that these headings are phases. */
  isGuess: boolean;
}

/**
 * The surest way in which a file presents phases comes first. A row or a list's line then repeats one of those, or
 * gives the status of a phase that has nothing more, or is only a note and is left alone.
 */
export function findPhases(document: Document): Phases {
  const { lines, headings } = document;
  const sections = fromHeadings(document, evidentPhases(headings));
  const outside = linesOutside(lines, sections);
  const rows = readPhaseRows(outside).flatMap((row) => fromRow(document, row));
  const isInNotes = ({ line }: Found) =>
    NOTES.test(headings.findLast((each) => each.line.start < line.start)?.title.name ?? '');
  const listed = fromLines(document, outside, 'item');
  const hasOnlyNotes = sections.length + rows.length === 0 && listed.every(isInNotes);
  const items = listed.filter((item) => hasOnlyNotes || !isInNotes(item));
  const bold = sections.length + rows.length > 0 ? [] : fromLines(document, outside, 'text');
  const ofLines = withoutNotes(bold.length > items.length ? bold : items);
  const main = [sections, rows, ofLines].find(({ length }) => length > 0);
  if (!main) {
    const phases = fromHeadings(document, barePhases(headings));
    return { phases, model: phases.at(-1), isGuess: phases.length > 0 };
  }

  const phases = [...main];
  const byKey = new Map<string, Found | undefined>();
  // A key that two phases have leads to neither.
  const register = (phase: Found) => {
    for (const key of [nameKey(phase), idKey(phase)]) if (key) byKey.set(key, byKey.has(key) ? undefined : phase);
  };
  main.forEach(register);
  const unit = main[0] && unitIn(main[0]);
  for (const summary of main === sections ? [...items, ...rows] : main === rows ? items : []) {
    // The numbers of milestones, or of a table without a column of phases, count something else.
    const key = unitIn(summary) === unit && (summary.list || summary.row?.cells.phase) ? idKey(summary) : undefined;
    const phase = summary.row ? (byKey.get(nameKey(summary)) ?? byKey.get(key ?? '')) : byKey.get(key ?? '');
    if (phase && (summary.row || isListed(summary, phase, byKey))) phase.repeats.push(summary);
    if (phase || !key || byKey.has(key) || summary.marks.every(({ form }) => form === 'blank')) continue;
    phases.splice(phases.findLastIndex(({ title }) => compareIds(title.id, summary.title.id) <= 0) + 1, 0, summary);
    register(summary);
  }
  return { phases, model: main.at(-1), isGuess: false };
}

const NUMERIC = new Intl.Collator('en', { numeric: true });

export function compareIds(a: string | null, b: string | null): number {
  return NUMERIC.compare(a ?? '', b ?? '');
}

/**
 * Whether a list's line with a phase's id stands for that phase, and is no note on it. It does if it is only the phase's
 * name, or has that name and a status. With a status and other words, it does if another line of its list names its phase.
 */
function isListed(line: Found, phase: Found, byKey: Map<string, Found | undefined>): boolean {
  const isNamed = (each: Found) => {
    const { name, label, id } = each.title;
    const isItsName = (words = '') => fold(words) === fold(byKey.get(idKey(each) ?? '')?.title.name ?? '');
    if (each.marks.length === 0) return each.nameIn.end === each.line.end && isItsName(name);
    return name === label + id || isItsName(name) || isItsName(name.split(/\s[-–—(]/)[0]);
  };
  const isRepeat = phase.repeats.some(({ list }) => list === line.list);
  return isNamed(line) || (line.marks.length > 0 && !isRepeat && (line.list ?? []).some(isNamed));
}

/** A line without a status is a note if it stands alone beside a list, or a line with its id has more to show. */
function withoutNotes(lines: readonly Found[]): Found[] {
  const rank = ({ marks, list = [] }: Found) => (marks.length > 0 ? Infinity : list.length);
  const best = new Map<string | undefined, number>();
  for (const line of lines) best.set(idKey(line), Math.max(rank(line), best.get(idKey(line)) ?? 0));
  const hasList = lines.some(({ list = [] }) => list.length > 1);
  return lines.filter(
    (line) => rank(line) === best.get(idKey(line)) && !(hasList && rank(line) === 1 && line.line.kind === 'item'),
  );
}

function linesOutside(lines: readonly Line[], sections: readonly Found[]): Line[] {
  let next = 0;
  return lines.filter(({ start }) => {
    while (start > (sections[next]?.whole.end ?? Infinity)) next++;
    return start < (sections[next]?.whole.start ?? Infinity);
  });
}

function unitIn({ title, row }: Found): string {
  return unitOf(title.label || (row?.unit ?? ''));
}

function idKey({ title }: Found): string | undefined {
  return title.id === null ? undefined : `id:${foldId(title.id)}`;
}

function nameKey({ title }: Found): string {
  return `name:${fold(title.name)}`;
}
