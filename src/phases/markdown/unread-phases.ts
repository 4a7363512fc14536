import { fold, foldId, type Problem } from '../model.ts';
import { isBoldLine } from './extent.ts';
import { compareIds } from './find-phases.ts';
import { leadingBox } from './inline.ts';
import type { Line } from './lines.ts';
import { isFurniture } from './phase-headings.ts';
import { type Found, withRepeats } from './presentations.ts';
import { countedTitle, readTitle, type Title } from './title.ts';

/** A heading in HTML, one inside a tag, or one with too many hashes. */
const BROKEN_HEADING = /^<h[1-6]\b[^>]*>|^<\w[^>]*>\s*#{1,6} |^#{7,} /i;
/** Among shorter words, "Day" and "May" differ by no more than a slip of the finger does. */
const MIN_MISSPELT_LENGTH = 5;

type NumberedTitle = Title & { id: string };

/** The lines that would be phases, had they been written as the others are, or a fence above them been closed. */
export function unreadPhases(file: string, lines: readonly Line[], found: readonly Found[]): Problem[] {
  // A phase that only a summary has may be the very one whose section is not read.
  const sections = found.filter(({ line }) => line.kind === 'heading');
  const phases = sections.length > 0 ? sections : found;
  const ids = new Set(phases.map(({ title }) => foldId(title.id)));
  const known = new Set(found.flatMap(withRepeats).map(({ line }) => line.number));
  const hasPhaseItems = phases[0]?.line.kind === 'item';
  return lines.flatMap((line, at) => {
    const isPeerItem = hasPhaseItems && line.kind === 'item' && line.depth === 1;
    if (known.has(line.number) || !(isPeerItem || looksLikeHeading(line, lines[at + 1]))) return [];
    const title = numberedTitle(line);
    if (!title || ids.has(foldId(title.id))) return [];
    const message = whyUnread(line, title, phases);
    return message ? { file, line: line.number, message, blocks: true } : [];
  });
}

function looksLikeHeading(line: Line, next: Line | undefined): boolean {
  if (line.kind !== 'text' || line.depth > 0) return line.kind === 'heading';
  const leadsSteps = !line.continues && next?.kind === 'item' && leadingBox(next.text) !== undefined;
  return BROKEN_HEADING.test(line.text) || isBoldLine(line) || (leadsSteps && /^\S+ \d+\s?[:：.–—-]/.test(line.text));
}

export function numberedTitle({ text }: Line): NumberedTitle | undefined {
  const read = readTitle(text.replace(BROKEN_HEADING, ''));
  const title = countedTitle(read) ?? read;
  if (title.id !== null) return { ...title, id: title.id };
  // Without the punctuation that would make it an id: "3 Oven", "Pahse 3 Oven".
  const [, label = '', id, name = ''] = /^(\p{L}+\s*)?(\d+) (\p{L}.*)/u.exec(title.name) ?? [];
  return id === undefined ? undefined : { ...title, label, id, name, separator: ' ' };
}

/** A `gap` is a number that is missing between its neighbours'. An `edge` comes straight after the last, or before the first. */
function placeOf(id: string, above: Found | undefined, below: Found | undefined): 'gap' | 'edge' | undefined {
  if (above && below) {
    return compareIds(above.title.id, id) < 0 && compareIds(id, below.title.id) < 0 ? 'gap' : undefined;
  }
  const next = Math.floor(Number((above ?? below)?.title.id)) + (above ? 1 : -1);
  return Number(id) === next ? 'edge' : undefined;
}

/** Judges a line whose number no phase has against its peer: the phase above it, or else the first. */
function whyUnread(line: Line, title: NumberedTitle, phases: readonly Found[]): string | undefined {
  const at = phases.findLastIndex((phase) => phase.line.number < line.number);
  const peer = phases[at] ?? phases[0];
  if (!peer || peer.title.id === null) return undefined;
  const place = placeOf(title.id, phases[at], phases[at + 1]);
  const [label, usual] = [fold(title.label), fold(peer.title.label)];
  const isOnLevel = line.kind === peer.line.kind && line.depth === peer.line.depth;
  const isBelowPeer = line.number > peer.line.number;
  if (line.hiddenBy) {
    const { block, linesAbove, opensTwice } = line.hiddenBy;
    if (label !== usual || !isOnLevel || !isBelowPeer || (!place && !opensTwice)) return undefined;
    const hidden = `This heading is not read: the ${block} from line ${line.number - linesAbove} hides it`;
    return `${hidden}. Close that above it, or start an example with \`\`\`markdown.`;
  }

  // "Phase 2.1" or "Phase 2a" is a part of phase 2, and "Phases 3-5" speaks of several.
  const isPart = !/^\d+$/.test(title.id) && Number.parseInt(title.id, 10) === Number(peer.title.id);
  if (label === `${usual}s` || (isPart && !isOnLevel)) return undefined;
  const isInside = isBelowPeer && line.start < peer.whole.end;
  const isMisspelt = isMisspelling(label, usual) && (isOnLevel || place);
  // "Phase 3 preview" inside the last phase looks ahead.
  const isPlaced = place === 'gap' || (place && title.separator !== ' ');
  const isMisshapen = label !== '' && label === usual && isPlaced && (isInside || BROKEN_HEADING.test(line.text));
  const fillsGap = place === 'gap' && isOnLevel && line.kind === 'heading' && !isPart && !isFurniture({ title });
  if (!isMisspelt && !isMisshapen && !fillsGap) return undefined;
  const problem = isInside ? `This is read as a part of ${peer.title.name}` : 'This is not read as a phase';
  return `${problem}. Write it as the phase on line ${peer.line.number} is, or take its number away.`;
}

/** One letter is added, dropped or changed, or two neighbours have changed places. */
export function isMisspelling(a: string, b: string): boolean {
  const at = [...a.padEnd(b.length)].findIndex((letter, index) => letter !== b[index]);
  if (at === -1 || b.length < MIN_MISSPELT_LENGTH) return false;
  const [restA, restB] = [a.slice(at + 1), b.slice(at + 1)];
  const swapped = restA.slice(0, 1) + a.charAt(at) + restA.slice(1);
  return restA === restB || restA === b.slice(at) || restB === a.slice(at) || swapped === b.slice(at);
}
