import { endOfContent, startOfLine } from '../../base/splice.ts';
import { foldId } from '../model.ts';
import { plain } from './inline.ts';
import type { Line } from './lines.ts';
import { listHeading, readField } from './section.ts';
import { readPhaseRows } from './table.ts';
import { readTitle, type Title } from './title.ts';

// Markdown ends a section at the next heading. People put more between two phases, which belongs to neither.

const WRAPPER = /<(\/?)(?:details|div|section)\b/gi;
const BOX = /\[.?\]/;
/** The target of a link from elsewhere: an anchor, or the definition of a reference. */
const LINK_TARGET = /^(<a (id|name)=|\[[^\]]+\]: )/i;
const OWN_FIELD = /^(status|description|started|completed|validated|forced)$/;
export const NOT_PLANNED =
  /^\W*(backlog|icebox|parking lot|someday|(future )?ideas|future work|out of scope)\s*(\W*$|\()/i;

/** Bold from end to end, which people use for a heading. */
export function isBoldLine({ kind, depth, text }: Line): boolean {
  return kind === 'text' && depth === 0 && /^\*\*[^*]+\*\*:?$/.test(text);
}

/**
 * Cuts off what follows the last phase and belongs to the whole plan: a backlog below its steps or, where phases are bold
 * lines, prose under another bold line. A heading that `earlier` phases have too is the phase's own.
 */
export function beforeAppendix(following: readonly Line[], title: Line, earlier: readonly Line[]): readonly Line[] {
  const lastWork = following.findLastIndex(isWork);
  const firstBox = following.findIndex(({ text }) => BOX.test(text));
  const end = following.findIndex((line, at) => {
    if (firstBox === -1 || at < firstBox || (line.kind !== 'heading' && !isBoldLine(line))) return false;
    const isProse = title.kind === 'text' && at > lastWork && !listHeading(line);
    return (isProse || NOT_PLANNED.test(plain(line.text))) && !earlier.some(({ text }) => text === line.text);
  });
  return end === -1 ? following : following.slice(0, end);
}

/** Of the lines between a phase's title and the next heading, those that are the phase's own. */
export function ownLines(following: readonly Line[], title: Title): readonly Line[] {
  const lines = following.slice(0, edgeOfGroup(following, title));
  const rows = readPhaseRows(lines).filter(({ cells }) => cells.status && cells.phase);
  const isSummary = rows.some(({ cells }) => isAnother(title, /\d[\d.]*\b/.exec(cells.phase?.text ?? '')?.[0]));
  const summary = new Set<Line | undefined>(isSummary ? rows.map(({ line }) => line) : []);
  const lastWork = lines.findLastIndex((line) => !summary.has(line) && isWork(line));
  const isTable = (at: number) => summary.has(lines[at + 1]);
  const end = lines.findIndex(
    (line, at) => at > lastWork && (line.kind === 'rule' || LINK_TARGET.test(line.text) || isTable(at)),
  );
  if (end === -1) return lines;
  return lines.slice(0, isTable(end) && lines[end - 1]?.kind === 'heading' ? end - 1 : end);
}

/** Where the text above `next` ends. A comment there may well be about what follows. */
export function endAbove(source: string, next: Line | undefined): number {
  let end = endOfContent(source, next ? startOfLine(source, next.whole.start) : source.length);
  while (source.endsWith('-->', end)) {
    const start = source.lastIndexOf('<!--', end);
    if (start === -1 || startOfLine(source, start) !== start) break;
    end = endOfContent(source, start);
  }
  return end;
}

/** Where the `<details>` around the phase closes, or one opens that holds other phases. */
function edgeOfGroup(lines: readonly Line[], title: Title): number {
  const opened: number[] = [];
  for (const [at, { kind, text }] of lines.entries()) {
    for (const [, closes] of text.startsWith('<') ? text.matchAll(WRAPPER) : []) {
      if (!closes) opened.push(at);
      else if (opened.pop() === undefined) return at;
    }
    if (opened[0] === undefined || kind !== 'item') continue;
    const { style, separator, id } = readTitle(text);
    if (style === 'labelled' && separator.trim() && isAnother(title, id)) return opened[0];
  }
  // One that is still open holds the next heading, unless it holds steps and has only lost its end.
  const [open = lines.length] = opened;
  return lines.slice(open).some(({ text }) => BOX.test(text)) ? lines.length : open;
}

function isAnother(title: Title, id: string | null = null): boolean {
  return Boolean(id) && !`${foldId(id)}.`.startsWith(`${foldId(title.id)}.`);
}

function isWork(line: Line): boolean {
  if (line.kind !== 'text') return line.kind !== 'rule';
  return !LINK_TARGET.test(line.text) && (BOX.test(line.text) || OWN_FIELD.test(readField(line)?.name ?? ''));
}
