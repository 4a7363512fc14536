import { markdownSection, markdownText } from '../base/markdown.ts';
import { endOfContent, endOfLine, insert, replace, type Splice } from '../base/splice.ts';
import { unescaped } from './markdown/inline.ts';
import { type Line, readLines } from './markdown/lines.ts';
import { conflictBetween, setValue } from './markdown/markdown-entry.ts';
import { LISTS, type ListName, readSection, type Section } from './markdown/section.ts';
import { marksAt, statusOf } from './markdown/status.ts';
import { readTitle } from './markdown/title.ts';
import type { PhaseStatus, Problem } from './model.ts';

export interface PhaseFile {
  name: string;
  source: string;
  title: Line | undefined;
  status: PhaseStatus;
  template: string | undefined;
  section: Section;
  problems: Problem[];
}

/** What a new phase file is written from. */
export interface Definition {
  name: string;
  title?: string;
  description?: string;
  template?: string;
  lists: Partial<Record<ListName, readonly string[]>>;
}

const LIST_HEADINGS: Record<ListName, string> = {
  step: 'Steps',
  deliverable: 'Deliverables',
  done_criterion: 'Done Criteria',
  artifact: 'Artifacts',
};

export function readPhaseFile(name: string, source: string): PhaseFile {
  const { lines, problems } = readLines(name, source);
  const title = lines[0]?.kind === 'heading' && lines[0].depth === 1 ? lines[0] : undefined;
  const section = readSection(name, lines.slice(title ? 1 : 0));
  if (title) section.marks.push(...marksAt(readTitle(title.text).signs, title));
  const { status, clash } = statusOf(section.marks);
  const [, template] = /^[*_]Template: (.+)[*_]$/m.exec(source) ?? [];
  return {
    name,
    source,
    title,
    status,
    template: template && unescaped(template),
    section,
    problems: [...problems, ...(clash ? [conflictBetween(name, 'The phase', clash)] : [])],
  };
}

export function renderPhaseFile(definition: Definition, status: PhaseStatus, time: string): string {
  const { name, title = name, description = '', template, lists } = definition;
  const progress = ['Phase started', 'Steps completed', 'Artifacts created', 'Phase completed'];
  return [
    `# ${markdownText(title)}\n\n`,
    `**Phase**: ${markdownText(name)}\n**Status**: ${status}\n**Created**: ${time}\n\n---\n\n`,
    markdownSection('Description', paragraph(description)),
    ...LISTS.map((list) => {
      const [heading, items] = [LIST_HEADINGS[list], renderItems(list, lists[list] ?? [])];
      return items === '' && (list === 'step' || list === 'artifact')
        ? `## ${heading}\n\n`
        : markdownSection(heading, items);
    }),
    markdownSection('Progress', progress.map((text) => `- [ ] ${text}`).join('\n')),
    '---\n\n*This phase file is managed by Overseer MCP.*\n',
    template ? `*Template: ${markdownText(template)}*\n` : '',
  ].join('');
}

export function renameInFile({ source, title, section }: PhaseFile, from: string, to: string): Splice[] {
  const old = markdownText(from);
  return [title, section.fields.get('phase')].flatMap((span) =>
    span && source.slice(span.start, span.end).endsWith(old)
      ? replace({ start: span.end - old.length, end: span.end }, markdownText(to))
      : [],
  );
}

export function describeInFile({ source, section }: PhaseFile, description: string): Splice[] {
  const field = section.fields.get('description');
  if (field) return [setValue(source, field, markdownText(description))];
  if (section.description) return [replace(section.description, paragraph(description))];
  const label = section.labels.get('description');
  return label ? [insert(label.whole.end, `\n\n${paragraph(description)}`)] : [];
}

export function startList(
  { source, section: { labels } }: PhaseFile,
  list: ListName,
  texts: readonly string[],
): Splice {
  const label = labels.get(list);
  if (label) return insert(endOfLine(source, label.whole.end), `\n\n${renderItems(list, texts)}`);
  const end = endOfContent(source, labels.get('progress')?.whole.start ?? source.length);
  return insert(end, `\n\n## ${LIST_HEADINGS[list]}\n\n${renderItems(list, texts)}`);
}

/** The lists of a phase that has no file. Steps come first, and so need no label. */
export function inlineLists(lists: Definition['lists']): string {
  return LISTS.flatMap((list) => {
    const items = (lists[list] ?? []).map((text) => `- ${itemText(list, text)}`).join('\n');
    return items === '' ? [] : list === 'step' ? items : `**${LIST_HEADINGS[list]}**:\n\n${items}`;
  }).join('\n\n');
}

function renderItems(list: ListName, texts: readonly string[]): string {
  return texts.map((text, at) => `${list === 'step' ? `${at + 1}.` : '-'} ${itemText(list, text)}`).join('\n');
}

export function itemText(list: ListName, text: string): string {
  if (list !== 'artifact') return `[ ] ${markdownText(text)}`;
  return /^\.?[a-z][\w./*-]*$/i.test(text) ? text : `\`${text}\``;
}

/** Foreign text that stands at the start of a line, where it could also open a list or pass for a label. */
function paragraph(text: string): string {
  return markdownText(text).replace(/^(\d*)([-+=.)])/, '$1\\$2');
}
