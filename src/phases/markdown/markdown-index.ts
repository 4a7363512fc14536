import { markdownText } from '../../base/markdown.ts';
import { endOfContent, endOfLine, insert, replace, type Splice, startOfLine } from '../../base/splice.ts';
import { errorAt, type Index, type NewEntry, type Problem } from '../model.ts';
import { gaps, guess, ownerlessSteps, twins } from './doubts.ts';
import { findPhases } from './find-phases.ts';
import { plain } from './inline.ts';
import { readLines } from './lines.ts';
import { markdownEntry, type Page } from './markdown-entry.ts';
import { documentTitle, isContainer, readHeadings } from './phase-headings.ts';
import { type Found, withRepeats } from './presentations.ts';
import { type Field, readField } from './section.ts';
import { type Mark, wordFor } from './status.ts';
import { malformedTables } from './table.ts';
import { unreadPhases } from './unread-phases.ts';

export function readMarkdownIndex(file: string, source: string): Index {
  const { lines, hidden, problems: ofLines } = readLines(file, source);
  const problems = [...ofLines, ...malformedTables(file, lines)];
  const headings = readHeadings(file, lines);
  const document = { file, source, lines, headings };
  const { phases, model, isGuess } = findPhases(document);
  const top = phases.reduce((least, { whole }) => Math.min(least, whole.start), Infinity);
  const metadata = new Map<string, Field>();
  for (const line of lines) {
    const field = line.start < top ? readField(line) : undefined;
    if (field) metadata.set(field.name, field);
  }
  const total = metadata.get('totalphases');
  if (phases.length === 0 && total?.value !== '0') throw noPhases(file, problems[0], lines[0]?.number ?? 1);

  const peers = phases.flatMap(withRepeats).flatMap(({ marks }) => marks);
  const [, projectName] =
    /^project phases: (.+)/i.exec(plain(documentTitle(headings)?.line.text.slice(0, 600) ?? '')) ?? [];
  const updated = metadata.get('updated');
  // People count their phases too. Only we keep the time to the second.
  const isManaged = total !== undefined && (phases.length === 0 || /^\d{4}-\d\d-\d\dT/.test(updated?.value ?? ''));
  const page: Page = { ...document, phases, peers, keepsTimes: isManaged };
  const [count] = /^\d+/.exec(total ? source.slice(total.start, total.end) : '') ?? [];
  const isMiscounted = total && count !== undefined && Number(count) !== phases.length;
  const miscount = `Total Phases says ${count}, but the file has ${phases.length}. sync_docs corrects it.`;
  const twinOf = twins(file, phases);
  const unread = unreadPhases(file, [...hidden, ...lines], phases);
  return {
    projectName,
    entries: phases.map((phase) => markdownEntry(page, phase, twinOf.get(phase))),
    problems: [...problems, ...unread, ...(isMiscounted ? [{ file, line: total.line.number, message: miscount }] : [])],
    warnings: isGuess
      ? [guess(file, phases)]
      : [...gaps(file, phases, unread), ...ownerlessSteps(document, phases, unread)],
    hasSections: model?.line.kind === 'heading',
    isNumbered: phases.length === 0 || phases.some(({ title }) => title.id !== null),
    isManaged,
    append: (entries) => (model ? append(page, model, entries) : [firstPhases(page, entries)]),
    stamp: (time) => [
      ...(isMiscounted ? [replace({ ...total, end: total.start + count.length }, String(phases.length))] : []),
      ...(time && isManaged && updated?.value ? [replace(updated, time)] : []),
    ],
  };
}

function firstPhases(page: Page, entries: readonly NewEntry[]): Splice {
  const end = page.headings.findLast(isContainer)?.line.whole.end ?? endOfContent(page.source, page.source.length);
  const sections = entries.map((entry) => `\n\n### ${entry.id}. ${markdownText(entry.name)}${body(page, entry)}`);
  return insert(endOfLine(page.source, end), sections.join(''));
}

/** New phases follow `model` and look like it. They also join the summaries that give the last phase's status. */
function append(page: Page, model: Found, entries: readonly NewEntry[]): Splice[] {
  const { source, phases, peers } = page;
  const last = phases.at(-1) ?? model;
  const summaries = withRepeats(last).filter(
    (each) => each.line.kind !== 'heading' && each.marks.length > 0 && !(each.row && model.row) && each !== model,
  );
  const written = (like: Found, entry: NewEntry) => {
    if (like.row) return `\n${row(like, entry, peers)}`;
    const title = titleLike(like, entry, peers);
    if (like.line.kind === 'item') {
      const bullet = source.slice(startOfLine(source, like.line.start), like.line.start);
      return `\n${bullet}${like.marks.some(({ form }) => form === 'box') ? `[ ] ${title}` : `${title} (pending)`}`;
    }
    const rule = like.rule ? `\n\n${source.slice(like.rule.start, like.rule.end)}` : '';
    const hashes = like.line.kind === 'heading' ? `${'#'.repeat(like.line.depth)} ` : '';
    const needsStatus = !like.title.hasPrefix && (entry.lists === undefined || like.marks.length > 0);
    return `${rule}\n\n${hashes}${title}${body(page, entry, needsStatus)}`;
  };
  return [...summaries, model].map((like) =>
    insert(endOfLine(source, like.whole.end), entries.map((entry) => written(like, entry)).join('')),
  );
}

function titleLike({ title, line }: Found, { id, name }: NewEntry, peers: readonly Mark[]): string {
  const separator = title.separator.trim() ? title.separator : title.label ? ': ' : '. ';
  const words = `${id === null ? '' : title.label + id + separator}${markdownText(name)}`;
  const prefix = title.hasPrefix ? `${wordFor('pending', peers)}: ` : '';
  return prefix + (/^(\[.\] )?\*\*/.test(line.text) ? `**${words}**` : words);
}

function body({ peers, keepsTimes }: Page, { description, lists }: NewEntry, needsStatus = true): string {
  const fields = [
    ...(needsStatus ? [`**Status**: ${wordFor('pending', peers)}`] : []),
    ...(description ? [`**Description**: ${markdownText(description)}`] : []),
    ...(keepsTimes ? ['**Started**: null', '**Completed**: null'] : []),
  ];
  return [fields.join('\n'), lists].map((block) => (block ? `\n\n${block}` : '')).join('');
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

function noPhases(file: string, problem: Problem | undefined, firstLine: number): Error {
  const { line = firstLine, message = 'Give each a heading such as "## Phase 1: Name".' } = problem ?? {};
  return errorAt('no_phases', { file, line, message: `no phase was found from here on. ${message}` });
}
