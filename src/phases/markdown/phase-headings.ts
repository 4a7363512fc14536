import { append } from '../../base/collections.ts';
import { words } from '../../base/words.ts';
import { fold, foldId } from '../model.ts';
import type { Line } from './lines.ts';
import { readSection } from './section.ts';
import { wordAt } from './status.ts';
import { countedTitle, readTitle, type Title, unitOf } from './title.ts';

export interface Heading {
  line: Line;
  /** Its place among the file's lines. */
  at: number;
  title: Title;
  parent: Heading | undefined;
  hasStatusField: boolean;
}

/** Headings that plans have besides their phases. */
const OTHER_HEADINGS = words(`
  metadata overview summary introduction intro about background context purpose goals? nongoals scope status progress
  legend key notes? contents toc references links resources appendix.* glossary changelog history log risks
  (open)?questions faq licen[cs]e dependencies timeline nextsteps howto.* .*rules .*conventions .*principles
  (phases?|project|current|overall|status|progress)(status|overview|summary|legend|notes) tableofcontents
  description steps tasks deliverables artifacts .*criteria definitionofdone`);
const FURNITURE = new RegExp(`^(${OTHER_HEADINGS.join('|')})$`);
/** What else a plan counts. */
const NO_PHASES = /^(step|task|option|example|question|risk|decision|issue|v|q)\s*$/i;
const CONTAINER = /^((project|development|implementation|the)?phases|roadmap|milestones|stages)$/;

export function readHeadings(file: string, lines: readonly Line[]): Heading[] {
  const places = lines.flatMap((line, at) => (line.kind === 'heading' ? [{ line, at }] : []));
  const headings: Heading[] = [];
  for (const [index, { line, at }] of places.entries()) {
    let parent = headings.at(-1);
    while (parent && parent.line.depth >= line.depth) parent = parent.parent;
    const hasStatusField = readSection(file, lines.slice(at + 1, places[index + 1]?.at)).fields.has('status');
    const title = readTitle(line.text, hasStatusField);
    headings.push({ line, at, title, parent, hasStatusField });
  }
  return headings;
}

/** The file's own title: its only first-level heading, when that comes first. */
export function documentTitle(headings: readonly Heading[]): Heading | undefined {
  const [first, ...rest] = headings;
  return first?.line.depth === 1 && rest.every(({ line }) => line.depth > 1) ? first : undefined;
}

/** The headings that say they are phases, by a label, a count or a status, with their like. */
export function evidentPhases(headings: readonly Heading[]): Heading[] {
  const title = documentTitle(headings);
  const below = headings.filter((heading) => heading !== title);
  const identified = identifiedPhases(below);
  if (identified.length > 0) return identified;
  if (title?.title.style === 'labelled') return [title];
  const series = seriesIn(below);
  if (series) return series;
  const candidates = plausible(below);
  return peersOf(candidates.filter(statesStatus), candidates);
}

/** The last resort: the topmost headings that are not about something else. */
export function barePhases(headings: readonly Heading[]): Heading[] {
  const title = documentTitle(headings);
  const candidates = plausible(headings.filter((heading) => heading !== title));
  return peersOf(candidates, candidates);
}

export function isContainer({ title }: Heading): boolean {
  return CONTAINER.test(fold(title.name));
}

/** The topmost headings that count under one word, as "Day 1", "Day 2" do, unless they lie in a phase with a status. */
function seriesIn(headings: readonly Heading[]): Heading[] | undefined {
  const byWord = new Map<string, Heading[]>();
  for (const heading of headings) {
    const title = countedTitle(heading.title);
    if (!title || NO_PHASES.test(title.label) || ancestorsOf(heading).some((each) => each.parent && statesStatus(each)))
      continue;
    append(byWord, `${heading.line.depth} ${fold(title.label)}`, { ...heading, title });
  }
  const depthOf = ([first]: Heading[]) => first?.line.depth ?? 0;
  return [...byWord.values()]
    .filter((series) => series.length > 1 && new Set(series.map(idOf)).size > series.length * 0.75)
    .toSorted((a, b) => depthOf(a) - depthOf(b) || b.length - a.length)[0];
}

function identifiedPhases(headings: readonly Heading[]): Heading[] {
  const labelled = withoutRepeats(headings.filter(({ title }) => title.style === 'labelled'));
  const groups = new Set(labelled.filter(({ title }) => isSeparated(title)).map(({ parent }) => parent));
  const numbered = headings.filter(
    (heading) => heading.title.style === 'numbered' && heading.hasStatusField && !groups.has(heading),
  );
  const seeds = outermost([...labelled, ...numbered]);
  const stylesBelow = new Map<Heading | undefined, Set<string>>();
  for (const { parent, title, line } of seeds) {
    stylesBelow.set(parent, (stylesBelow.get(parent) ?? new Set<string>()).add(title.style).add(`h${line.depth}`));
  }
  const belongs = (heading: Heading) => {
    const styles = stylesBelow.get(heading.parent);
    if (!styles?.has(`h${heading.line.depth}`) || isFurniture(heading) || groups.has(heading)) return false;
    return heading.hasStatusField || (heading.title.style === 'numbered' && styles.has('numbered'));
  };
  return headings.filter((heading) => seeds.has(heading) || belongs(heading));
}

/** "Phase 2 checks", or a deeper "Phase 2", speaks of a phase that has its heading elsewhere. */
function withoutRepeats(labelled: readonly Heading[]): Heading[] {
  const ours = labelled.filter(({ title }) => unitOf(title.label) === 'phase');
  const headings = ours.length > 0 ? ours : labelled;
  const rank = ({ line, title }: Heading) => line.depth * 2 + (isSeparated(title) ? 0 : 1);
  const best = new Map<string, number>();
  for (const heading of headings) best.set(idOf(heading), Math.min(rank(heading), best.get(idOf(heading)) ?? Infinity));
  return headings.filter((heading) => rank(heading) === best.get(idOf(heading)));
}

/** A heading inside a phase is part of it, unless it is labelled with an id of its own. */
function outermost(seeds: readonly Heading[]): Set<Heading> {
  const all = new Set(seeds);
  const isPart = (heading: Heading) =>
    ancestorsOf(heading).some(
      (outer) =>
        all.has(outer) &&
        (heading.title.style !== 'labelled' ||
          !isSeparated(heading.title) ||
          idOf(heading).replace(/(?<=\d)(\..*|[a-z])$/, '') === idOf(outer)),
    );
  return new Set(seeds.filter((heading) => !isPart(heading)));
}

function plausible(headings: readonly Heading[]): Heading[] {
  const contained = headings.filter((heading) => ancestorsOf(heading).some((each) => each.parent && isContainer(each)));
  return (contained.length > 0 ? contained : headings).filter(
    (heading) =>
      heading.title.name !== '' &&
      !isContainer(heading) &&
      !isStatusGroup(heading) &&
      !isFurniture(heading) &&
      (statesStatus(heading) || !ancestorsOf(heading).some((each) => each.line.depth > 1 && isFurniture(each))),
  );
}

/** The candidates on the topmost level that has a seed; of those, only the numbered ones if there are any. */
function peersOf(seeds: readonly Heading[], candidates: readonly Heading[]): Heading[] {
  const depth = seeds.reduce((least, { line }) => Math.min(least, line.depth), Infinity);
  const peers = candidates.filter(({ line }) => line.depth === depth);
  const hasNumbers = peers.some(({ title }) => title.id !== null);
  return peers.filter((heading) => !hasNumbers || heading.title.id !== null || statesStatus(heading));
}

function statesStatus({ title, hasStatusField }: Heading): boolean {
  return hasStatusField || title.signs.length > 0;
}

export function isFurniture({ title }: Pick<Heading, 'title'>): boolean {
  return !title.hasPrefix && FURNITURE.test(fold(title.name));
}

/** "Done" or "In progress", with phases below it. */
function isStatusGroup({ title }: Heading): boolean {
  return wordAt(title.name, 0)?.text === title.name;
}

function isSeparated({ separator }: Title): boolean {
  return separator === '' || separator.trim() !== '';
}

function idOf({ title }: Heading): string {
  return foldId(title.id);
}

function ancestorsOf({ parent }: Heading): Heading[] {
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}
