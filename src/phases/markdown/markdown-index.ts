import { TriangleError } from '../../base/errors.ts';
import { markdownText } from '../../base/markdown.ts';
import { endOfContent, endOfLine, insert, replace, type Splice, startOfLine } from '../files/splice.ts';
import type { Index, NewEntry, Problem } from '../model.ts';
import { type Found, findPhases } from './find-phases.ts';
import { plain } from './inline.ts';
import { readLines } from './lines.ts';
import { markdownEntry, type Page } from './markdown-entry.ts';
import { documentTitle, type Heading, isContainer, readHeadings } from './phase-headings.ts';
import { type Field, readField } from './section.ts';
import { type Mark, wordFor } from './status.ts';
import { malformedTables } from './table.ts';

export function readMarkdownIndex(file: string, source: string): Index {
  const { lines, problems: ofLines } = readLines(file, source);
  const problems = [...ofLines, ...malformedTables(file, lines)];
  const headings = readHeadings(file, lines);
  const { phases, problems: strays } = findPhases({ file, source, lines, headings });
  const metadata = new Map<string, Field>();
  for (const line of lines) {
    const field = line.start < (phases[0]?.whole.start ?? Infinity) ? readField(line) : undefined;
    if (field) metadata.set(field.name, field);
  }
  const total = metadata.get('totalphases');
  if (phases.length === 0 && total?.value !== '0') throw noPhases(file, problems[0], lines[0]?.number ?? 1);

  const peers = phases.flatMap(({ marks, repeats }) => [...marks, ...repeats.flatMap((each) => each.marks)]);
  const page: Page = { file, source, lines, phases, peers, keepsTimes: total !== undefined };
  const isMiscounted = total && Number.parseInt(total.value, 10) !== phases.length;
  const miscount = `Total Phases says ${total?.value}, but the file has ${phases.length}. sync_docs corrects it.`;
  const title = plain(documentTitle(headings)?.line.text.slice(0, 600) ?? '');
  return {
    projectName: /^project phases: (.+)/i.exec(title)?.[1],
    entries: phases.map((phase) => markdownEntry(page, phase)),
    problems: [...problems, ...strays, ...(isMiscounted ? [{ file, line: total.line.number, message: miscount }] : [])],
    isNumbered: phases.length === 0 || phases.some(({ title }) => title.id !== null),
    isManaged: total !== undefined,
    append: (entries) => append(page, headings, entries),
    stamp(time) {
      const updated = metadata.get('updated');
      return [
        ...(isMiscounted ? [replace(total, String(phases.length))] : []),
        ...(time && total && updated?.value ? [replace(updated, time)] : []),
      ];
    },
  };
}

/** New phases follow the last one, and look like it. */
function append(page: Page, headings: readonly Heading[], entries: readonly NewEntry[]): Splice[] {
  const { source, phases, peers } = page;
  const last = phases.at(-1);
  if (!last) {
    const end = headings.findLast(isContainer)?.line.whole.end ?? endOfContent(source, source.length);
    const sections = entries.map((entry) => `\n\n### ${entry.id}. ${markdownText(entry.name)}${body(page, entry)}`);
    return [insert(endOfLine(source, end), sections.join(''))];
  }
  const written = (entry: NewEntry) => {
    if (last.row) return `\n${row(last, entry, peers)}`;
    const title = titleLike(last, entry, peers);
    if (last.line.kind === 'item') {
      const bullet = source.slice(startOfLine(source, last.line.start), last.line.start);
      return `\n${bullet}${last.marks.some(({ form }) => form === 'box') ? `[ ] ${title}` : `${title} (pending)`}`;
    }
    const hashes = last.line.kind === 'heading' ? `${'#'.repeat(last.line.depth)} ` : '';
    return `\n\n${hashes}${title}${last.title.hasPrefix ? '' : body(page, entry)}`;
  };
  const rowsLike = (summary: Found) => entries.map((entry) => `\n${row(summary, entry, peers)}`).join('');
  return [
    ...last.repeats.flatMap((each) => (each.row ? insert(endOfLine(source, each.whole.end), rowsLike(each)) : [])),
    insert(endOfLine(source, last.whole.end), entries.map(written).join('')),
  ];
}

function titleLike({ title, line }: Found, { id, name }: NewEntry, peers: readonly Mark[]): string {
  const separator = title.separator.trim() ? title.separator : title.label ? ': ' : '. ';
  const words = `${id === null ? '' : title.label + id + separator}${markdownText(name)}`;
  const prefix = title.hasPrefix ? `${wordFor('pending', peers)}: ` : '';
  return prefix + (/^(\[.\] )?\*\*/.test(line.text) ? `**${words}**` : words);
}

function body({ peers, keepsTimes }: Page, { description }: NewEntry): string {
  const fields = [
    `**Status**: ${wordFor('pending', peers)}`,
    ...(description ? [`**Description**: ${markdownText(description)}`] : []),
    ...(keepsTimes ? ['**Started**: null', '**Completed**: null'] : []),
  ];
  return `\n\n${fields.join('\n')}`;
}

function row(last: Found, entry: NewEntry, peers: readonly Mark[]): string {
  const { columns = [], cells = {} } = last.row ?? {};
  const holdsName = columns.find((column) => cells[column] === last.nameIn);
  const isTitled = last.title.style !== 'bare';
  const text = {
    id: entry.id ?? '',
    phase: last.title.label + (entry.id ?? ''),
    name: markdownText(entry.name),
    description: markdownText(entry.description ?? ''),
    status: wordFor('pending', peers),
    other: '',
  };
  if (holdsName && last.title.name !== last.title.label + last.title.id)
    text[holdsName] = holdsName === 'phase' && isTitled ? titleLike(last, entry, peers) : text.name;
  return `| ${columns.map((column) => text[column]).join(' | ')} |`;
}

function noPhases(file: string, problem: Problem | undefined, firstLine: number): TriangleError {
  const line = problem?.line ?? firstLine;
  const advice = problem?.message ?? 'Give each a heading such as "## Phase 1: Name".';
  return new TriangleError('no_phases', `${file}, line ${line}: no phase was found from here on. ${advice}`, {
    details: { file, line },
  });
}
