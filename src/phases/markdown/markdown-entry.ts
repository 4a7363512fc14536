import { TriangleError } from '../../base/errors.ts';
import { markdownText } from '../../base/markdown.ts';
import { endOfContent, endOfLine, insert, removeLines, replace, type Splice, startOfLine } from '../../base/splice.ts';
import { type Entry, FIELD_NAMES, type FieldName, type KnownStatus, located, type Problem } from '../model.ts';
import { unescaped } from './inline.ts';
import { type Document, type Found, withRepeats } from './presentations.ts';
import type { Field } from './section.ts';
import { type Mark, restate, statusOf, symbolFor, wordFor } from './status.ts';

/** A Markdown index, as far as an edit of one phase needs to know it. */
export interface Page extends Document {
  phases: readonly Found[];
  /** Every status in the file, whose wording new ones follow. */
  peers: readonly Mark[];
  /** Whether it is in our own format, which has a time for each start and end. */
  keepsTimes: boolean;
}

const NO_VALUE = /^(null|none|n\/a|tbd|[-–—]|)$/i;
/** A checkbox cannot say "active", so this stands after the title for as long as that holds. */
const ACTIVE_REMARK = ' (in progress)';

export function markdownEntry(page: Page, phase: Found, twin: Problem | undefined): Entry {
  const { title, section, repeats } = phase;
  const { status, text, clash } = statusOf(withRepeats(phase).flatMap(({ marks }) => marks));
  const goal = section.fields.get('goal') ?? section.fields.get('purpose');
  const inRow = unescaped(descriptionCell(phase)?.text ?? '') || undefined;
  const fields: Entry['fields'] = { description: section.description?.value ?? inRow ?? goal?.value };
  for (const name of FIELD_NAMES) {
    const value = fieldOf(page, phase, name)?.value ?? '';
    if (!NO_VALUE.test(value)) fields[name] = value;
  }
  return {
    id: title.id,
    name: title.name,
    line: phase.line.number,
    end: phase.line.kind === 'heading' ? phase.whole.end : undefined,
    status,
    statusText: text,
    conflict: clash ? conflictBetween(page.file, title.name, clash) : twin,
    fields,
    work: section,
    setStatus: (next) => [
      ...setStatus(page, phase, next),
      ...repeats.flatMap(({ marks }) => restate(marks, next, page.peers)),
    ],
    setField: (name, value, add = false) => setField(page, phase, name, value, add),
    rename: (name) => withRepeats(phase).flatMap((each) => rename(page, each, title.name, name)),
    remove: () => withRepeats(phase).map((each) => remove(page, each)),
  };
}

export function conflictBetween(file: string, name: string, [first, second]: [Mark, Mark]): Problem {
  const shown = ({ form, text }: Mark) => (form === 'box' ? `[${text}]` : text);
  const both = `"${shown(first)}" on line ${first.line} and "${shown(second)}" on line ${second.line}`;
  return { file, line: second.line, message: `${name} has two statuses: ${both}. Make them agree.` };
}

export function setValue(source: string, field: Field, value: string): Splice {
  return replace(field, field.value === '' && source[field.start - 1] !== ' ' ? ` ${value}` : value);
}

function setStatus(page: Page, phase: Found, status: KnownStatus): Splice[] {
  const { source, peers, phases } = page;
  const { marks, line, row, section, repeats } = phase;
  if (marks.length > 0 && marks.every(({ form }) => form === 'box')) {
    return [...restate(marks, status, peers), ...(status === 'active' ? [insert(line.end, ACTIVE_REMARK)] : [])];
  }
  if (marks.some(({ form }) => form === 'box') && line.text.endsWith(ACTIVE_REMARK) && status !== 'active') {
    const start = line.end - ACTIVE_REMARK.length;
    const others = marks.filter((mark) => mark.start < start || mark.start > line.end);
    return [...restate(others, status, peers), replace({ start, end: line.end }, '')];
  }
  if (marks.length > 0) return restate(marks, status, peers);
  // Where a summary keeps the statuses, a second place for them would only go stale.
  if (repeats.some((each) => each.marks.some(({ form }) => form !== 'box' || status !== 'active'))) return [];
  const empty = section.labels.get('status');
  if (empty) return [insert(endOfLine(source, empty.end), `${empty.kind === 'heading' ? '\n\n' : ' '}${status}`)];
  const inTitles = phases.flatMap(({ title }) => title.signs).filter(({ form }) => form !== 'box');
  const end = row ? (row.cells.phase ?? phase.nameIn).end : line.end;
  if (inTitles.some(({ form }) => form === 'symbol')) return [insert(end, ` ${symbolFor(status, peers)}`)];
  if (inTitles.length > 0 || line.kind !== 'heading') return [insert(end, ` (${wordFor(status, peers)})`)];
  return [addField(page, phase, 'Status', wordFor(status, peers))];
}

function setField(page: Page, phase: Found, name: FieldName, value: string | undefined, add: boolean): Splice[] {
  const field = fieldOf(page, phase, name);
  const isTime = name === 'started' || name === 'completed';
  if (value === undefined) {
    if (!field || NO_VALUE.test(field.value)) return [];
    return [isTime ? replace(field, 'null') : removeLines(page.source, field.line)];
  }
  const text = markdownText(value);
  // In a person's own format, a bare "Completed:" is the label of a list.
  if (isTime && field?.value === '' && !page.keepsTimes) return [];
  if (field) return [setValue(page.source, field, text)];
  const prose = name === 'description' && (phase.section.description ?? descriptionCell(phase));
  if (prose) return [replace(prose, text)];
  if (!add && !(isTime && page.keepsTimes)) return [];
  const label = name.charAt(0).toUpperCase() + name.slice(1);
  return [addField(page, phase, label, text)];
}

/** Below the phase's other fields. A row or a list item has no room, so its fields go to the end of the file. */
function addField({ source }: Page, phase: Found, label: string, value: string): Splice {
  if (phase.line.kind !== 'heading') {
    return insert(endOfContent(source, source.length), `\n\n${footnoteLabel(phase, label)}${value}`);
  }
  const known = ['status', ...FIELD_NAMES].flatMap((name) => phase.section.fields.get(name) ?? []);
  const above = known.toSorted((a, b) => a.start - b.start).at(-1);
  if (!above) {
    const end = endOfLine(source, phase.line.whole.end);
    const isTight = /^(\r\n?|\n)[^\r\n]/.test(source.slice(end, end + 3));
    return insert(end, `${isTight ? '\n' : '\n\n'}**${label}**: ${value}`);
  }
  const lead = source.slice(startOfLine(source, above.start), above.start).trimEnd();
  return insert(endOfLine(source, above.end), `\n${lead.replace(/\p{L}[\p{L} ]*/u, label)} ${value}`);
}

function fieldOf({ lines }: Page, phase: Found, name: FieldName): Field | undefined {
  const own = phase.section.fields.get(name);
  if (own || phase.line.kind === 'heading') return own;
  const label = footnoteLabel(phase, name).toLowerCase();
  for (let at = lines.length - 1, line = lines[at]; line?.text.startsWith('**'); line = lines[--at]) {
    if (!line.text.toLowerCase().startsWith(label)) continue;
    return { line, start: line.start + label.length, end: line.end, value: unescaped(line.text.slice(label.length)) };
  }
  return undefined;
}

function footnoteLabel({ title }: Found, label: string): string {
  return `**${label} (${markdownText(title.id ?? title.name)})**: `;
}

function descriptionCell({ row, nameIn }: Found) {
  return row?.cells.description === nameIn ? undefined : row?.cells.description;
}

function rename({ file, source }: Page, { nameIn, line, title }: Found, from: string, to: string): Splice[] {
  if (title.name !== from) return [];
  if (from === title.label + title.id) return [insert(nameIn.end, `: ${markdownText(to)}`)];
  const written = source.slice(nameIn.start, nameIn.end);
  const spelling = [markdownText(from), from].find((each) => written.includes(each));
  if (spelling === undefined) {
    const message = 'the name has markup inside it. Rename the phase there by hand.';
    throw new TriangleError('cannot_edit', located({ file, line: line.number, message }));
  }
  const start = nameIn.start + written.lastIndexOf(spelling);
  return [replace({ start, end: start + spelling.length }, markdownText(to))];
}

/** A section goes with the blank lines above it, so that those below it part its neighbours. */
function remove({ source }: Page, { line, whole, rule = whole }: Found): Splice {
  const span = { start: Math.min(whole.start, rule.start), end: Math.max(whole.end, rule.end) };
  const start = line.kind !== 'item' && !line.row && span.start > 0 ? endOfContent(source, span.start) : span.start;
  return start < span.start ? replace({ start, end: span.end }, '') : removeLines(source, span);
}
