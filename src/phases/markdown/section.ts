import type { Span } from '../../base/splice.ts';
import { fold, type StepItem, type StepKind, type Work } from '../model.ts';
import { leadingBox, plain, unescaped, withoutLeadingBox } from './inline.ts';
import { type Line, shift } from './lines.ts';
import { type Mark, marksAt, signsOfValue } from './status.ts';
import { findStrayBoxes } from './stray-boxes.ts';

/** `**Name**: value`, however its emphasis and colon are placed. The span is the value's. */
export interface Field extends Span {
  value: string;
  line: Line;
}

export type ListName = StepKind | 'artifact';
type Role = ListName | 'progress' | 'legend' | 'status' | 'description';

/** What the lines below a phase's title, or those of its own file, say. */
export interface Section extends Work {
  /** By folded name. Those below a subheading belong to something smaller, except a status after the phase's lists. */
  fields: Map<string, Field>;
  marks: Mark[];
  /** The paragraph below a "Description" heading. */
  description?: Span & { value: string };
  /** The four boxes that sum a phase up. */
  progress: StepItem[];
  /** The heading or label of each list. */
  labels: Map<Role, Line>;
}

const ROLES: [Role, RegExp][] = [
  ['step', /^steps$/],
  ['deliverable', /^deliverables$/],
  ['done_criterion', /^((done|acceptance|exit|success|completion)criteria|definitionofdone|donewhen)$/],
  ['artifact', /^art[ie]facts$/],
  ['progress', /^progress$/],
  ['legend', /^(legend|key)$/],
  ['status', /^(current)?status$/],
  ['description', /^description$/],
];
export const LISTS: ListName[] = ['step', 'deliverable', 'done_criterion', 'artifact'];
const MEANS_OPEN =
  /^[*_`]*([=:–—-]|(open|pending|to ?do|planned|backlog|incomplete|un(checked|done|started|finished))\b[^\p{L}]*($|[(/])|not\b)/iu;
const OWN_LIST = /^(tasks|todos?|checklist|goals?|objectives?|scope|notes)$/;
const FIELD =
  /^[^\p{L}\p{N}*_`[\\]{0,4}[*_]{0,2}(\p{L}[\p{L} ]{0,30}?)(?:[*_]{1,2}\s?[:：]|\s?[:：](?:[*_]{1,2}(?=\s|$)|\*\*)?)\s*/u;
const LATER_STATUS = /(?<=[|·•]\s{1,3})[*_]{0,2}status[*_:]{1,3}\s*/i;
const STATUS_FIELDS = ['status', 'state', 'currentstatus', 'statut', 'estado', '状态', '狀態'];
const PROGRESS = /^(phase (started|completed)|(steps|deliverables) completed|artifacts created|done criteria met)$/i;
const PARALLEL = /^(\S+ )?(\[\w+\] )?\[P\]/;
const WAVE = /[([]wave (\d+)[)\],]/i;
const JOB_ID = / \((task-[0-9a-z]{10})\)/g;

export function readSection(file: string, lines: readonly Line[]): Section {
  const section: Section = {
    fields: new Map(),
    marks: [],
    items: [],
    progress: [],
    artifacts: [],
    strayBoxes: [],
    labels: new Map(),
  };
  let role: Role | undefined;
  let hasBody = false;
  let isIntro = true;
  let hasParts = false;
  let part: Line | undefined;
  const explained = new Set<string>();
  const legend = new Set<Line>();
  for (const [at, line] of lines.entries()) {
    const label = labelOf(line);
    const named = roleOf(label);
    // A sentence that leads up to a list is no label of its own.
    if (named || line.kind === 'heading' || (label && (hasBody || /^[*_]/.test(line.text)))) {
      [role, hasBody] = [named, false];
      isIntro &&= line.kind !== 'heading';
      hasParts ||= line.kind === 'heading' && !named && !OWN_LIST.test(label ?? '');
      part = line;
      explained.clear();
      if (named && !section.labels.has(named)) section.labels.set(named, line);
      if (line.kind === 'heading' || named === 'status') continue;
    }
    if (line.kind === 'rule' || line.kind === 'unclosed' || named) continue;

    if (hasBody && role !== 'legend' && isAtMargin(line) && isBoldField(line)) role = undefined;
    if (role === 'legend' && endsLegend(line, explained)) role = undefined;
    if (role === 'legend') legend.add(line);
    if (role === 'status' && !hasBody && !isStep(line)) {
      section.marks.push(...marksAt(signsOfValue(line.text), line));
    } else if (role === 'description' && !hasBody && line.kind === 'text') {
      section.description ??= paragraphAt(lines, at);
    } else if (isIntro && line.depth <= 1) {
      addField(section, line);
    } else if (!hasParts && line.depth === 0 && section.marks.length === 0 && readField(line)?.name === 'status') {
      addField(section, line);
    }
    if (line.kind === 'item' && role !== 'legend') addItem(section, readItem(file, lines, at, part), line, role);
    hasBody ||= line.kind === 'item' || role === 'status' || role === 'description';
  }
  const boxes = [...section.items, ...section.progress].map(({ box, textSpan }) => box ?? textSpan);
  const outsideLegends = lines.filter((line) => !legend.has(line));
  return { ...section, strayBoxes: findStrayBoxes(file, outsideLegends, [...section.marks, ...boxes]) };
}

export function readField(line: Line): (Field & { name: string }) | undefined {
  const [lead, name] = FIELD.exec(line.text) ?? [];
  if (lead === undefined || name === undefined || line.kind === 'heading') return undefined;
  const value = unescaped(line.text.slice(lead.length));
  return { name: fold(name), value, start: line.start + lead.length, end: line.end, line };
}

/** The folded words of a heading that only names a list of work, such as "Tasks". */
export function listHeading(line: Line): string | undefined {
  const label = line.kind === 'heading' ? labelOf(line) : undefined;
  const role = roleOf(label);
  return LISTS.some((list) => list === role) || /^(tasks|checklist)$/.test(label ?? '') ? label : undefined;
}

function roleOf(label = ''): Role | undefined {
  return ROLES.find(([, pattern]) => pattern.test(label))?.[0];
}

/** A legend shows each box once, in its text or as an item. One that comes again, or names work, is on a step. */
function endsLegend({ kind, text }: Line, explained: Set<string>): boolean {
  const box = kind === 'item' ? leadingBox(text) : undefined;
  if (box && explained.has(box.inside.toLowerCase())) return true;
  if (box?.inside.trim() === '' && !MEANS_OPEN.test(text.slice(box.length))) return true;
  for (const [, inside = ''] of text.matchAll(/\[(.)\]/g)) explained.add(inside.toLowerCase());
  return false;
}

/** Below "Status", the box of "[x] Complete" speaks for the phase, and that of "[x] Buy flour" only for itself. */
function isStep({ kind, text }: Line): boolean {
  if (kind !== 'item' || !leadingBox(text)) return false;
  return !signsOfValue(text).some(({ form }) => form === 'word');
}

function addField({ fields, marks }: Section, line: Line): void {
  const field = readField(line);
  if (!field) return;
  const isStatus = STATUS_FIELDS.includes(field.name);
  const name = isStatus ? 'status' : field.name;
  if (!fields.has(name)) fields.set(name, field);
  const later = name === 'description' ? null : LATER_STATUS.exec(line.text);
  const start = isStatus ? field.start : later && line.start + later.index + later[0].length;
  if (start !== null) marks.push(...marksAt(signsOfValue(line.text.slice(start - line.start)), line, start));
}

function addItem(section: Section, item: StepItem, line: Line, role: Role | undefined): void {
  const { file, text, box, whole } = item;
  if (role === 'progress' && PROGRESS.test(text)) return void section.progress.push(item);
  if (role === 'artifact' || role === 'deliverable') {
    const pattern = pathIn(line.text.slice(item.textSpan.start - line.start).replace(JOB_ID, ''), role);
    if (pattern) section.artifacts.push({ file, pattern, ...(role === 'artifact' && { whole }) });
  }
  const isListed = (role === 'step' || role === 'done_criterion') && line.depth === 1;
  const kind = role === 'deliverable' || role === 'done_criterion' ? role : 'step';
  if (text !== '' && (box || isListed)) section.items.push({ ...item, kind });
}

/** `part` is the heading or the label above it. */
function readItem(file: string, lines: readonly Line[], at: number, part: Line | undefined): StepItem {
  const { value, ...span } = paragraphAt(lines, at);
  const { text = '', number = 0, whole = span } = lines[at] ?? {};
  const box = leadingBox(text);
  const words = box ? withoutLeadingBox(value) : value;
  const isParallel = PARALLEL.test(words) || /^wave\d/.test((part && labelOf(part)) ?? '');
  // To Markdown, a field straight below an item is more of that item.
  let last = at;
  const isInside = (line: Line | undefined) =>
    line && line.start < whole.end && !(isAtMargin(line) && isBoldField(line));
  while (isInside(lines[last + 1])) last++;
  const isCut = (lines[last + 1]?.start ?? Infinity) < whole.end;
  return {
    file,
    line: number,
    kind: 'step',
    text: words.replace(JOB_ID, ''),
    ticked: box?.ticked ?? false,
    jobIds: Array.from(words.matchAll(JOB_ID), ([, id = '']) => id),
    box: box && shift(box, span.start),
    textSpan: { start: span.start + (box?.length ?? 0), end: span.end },
    whole: { start: whole.start, end: isCut ? (lines[last]?.end ?? whole.end) : whole.end },
    group: WAVE.exec(words)?.[1] ?? (isParallel ? `${file}:${part?.number}` : undefined),
  };
}

/** Up to a blank line, or to a label that Markdown takes for more of the same paragraph. */
function paragraphAt(lines: readonly Line[], at: number): Span & { value: string } {
  const parts = lines.slice(at, at + 1);
  for (let next = lines[at + 1]; next?.continues && !isBoldField(next); next = lines[at + parts.length])
    parts.push(next);
  const value = unescaped(parts.map(({ text }) => text).join(' '));
  return { start: parts[0]?.start ?? 0, end: parts.at(-1)?.end ?? 0, value };
}

function isAtMargin({ depth, continues, start, whole }: Line): boolean {
  return depth === 0 || (continues && start === whole.start);
}

function isBoldField(line: Line): boolean {
  return /^[*_]{2}/.test(line.text) && (readField(line) !== undefined || labelOf(line) !== undefined);
}

/** The folded words of a heading, or of a line that only names what follows. */
function labelOf({ kind, text }: Line): string | undefined {
  // A remark in brackets, as in "**Success Criteria** (what must be true):", is no part of it.
  const words = text.slice(0, 200).replace(/(?<=\S) ?[*_]?\([^()]*\)(?:[*_](?![*_]))?(?=[*_:：]*$)/, '');
  const isLabel = kind === 'text' && text.length <= 200 && /^[*_]{2}[^*_]+[*_]{2}$|[:：][*_]*$/.test(words);
  return kind === 'heading' || isLabel ? fold(plain(words)) : undefined;
}

/** Every artifact is a path. A deliverable is one only when it is nothing else, so "Runs on Node.js" is not. */
function pathIn(source: string, role: 'artifact' | 'deliverable'): string | undefined {
  const [lead, quoted, linked] = /^`([^`]+)`|^\[[^\]]*\]\(([^)\s]+)\)/.exec(source) ?? [];
  if (lead && role === 'deliverable' && /^\s\p{L}/u.test(source.slice(lead.length))) return undefined;
  const bare = source.replace(/\s(?:[-–—]\s|\().*$/, '').replace(/\\([*_])/g, '$1');
  const path = (quoted ?? linked ?? bare).trim().replaceAll('\\', '/');
  if (role === 'artifact') return /^[(_*]*(none|n\/a|tbd)[)_*.]*$/i.test(path) ? undefined : path;
  const isPath = /^[^\s:]*(\.[a-z][a-z\d]{0,7}|[/*])$/.test(path) && !/^([A-Z][a-z]+\.js|\/.*|\*\*\w.*)$/.test(path);
  return isPath ? path : undefined;
}
