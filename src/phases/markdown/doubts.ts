import { clip } from '../../base/text.ts';
import { fold, foldId, located, type Problem } from '../model.ts';
import { NOT_PLANNED } from './extent.ts';
import { leadingBox } from './inline.ts';
import { type Heading, isContainer, isFurniture } from './phase-headings.ts';
import { type Document, type Found, withRepeats } from './presentations.ts';
import { isMisspelling, numberedTitle } from './unread-phases.ts';

/** A longer leap is a way of counting, as in 10, 20, 30, or in 999 for a backlog. */
const MAX_MISSING = 3;
const MAX_WARNINGS = 5;

export function guess(file: string, phases: readonly Found[]): string {
  const lines = clip(phases.map(({ line }) => line.number).join(', '), 200);
  return `No heading of ${file} says that it is a phase, so those on lines ${lines} were taken. Write "Phase 1: Name" to choose.`;
}

/** A warning for each leap in the numbers that no `unread` line accounts for. Removing a phase leaves one too. */
export function gaps(file: string, phases: readonly Found[], unread: readonly Problem[]): string[] {
  const numberOf = ({ title }: Found) => Number.parseInt(title.id ?? '', 10);
  const counted = phases.filter((phase) => numberOf(phase) >= 0).toSorted((a, b) => numberOf(a) - numberOf(b));
  return counted
    .flatMap((above, at) => {
      const below = counted[at + 1] ?? above;
      const missing = numberOf(below) - numberOf(above) - 1;
      const isExplained = unread.some(({ line }) => line > above.line.number && line < below.line.number);
      if (missing < 1 || missing > MAX_MISSING || isExplained) return [];
      const [from, to] = [above, below].map(({ title, line }) => `${title.id} (line ${line.number})`);
      return `${file} has no phase between ${from} and ${to}. If one is meant, write it as the others are.`;
    })
    .slice(0, MAX_WARNINGS);
}

/** A warning for each heading with open steps that stands between phases, or sounds like one more. */
export function ownerlessSteps(
  { file, lines, headings }: Document,
  phases: readonly Found[],
  unread: readonly Problem[],
): string[] {
  const sections = phases.filter(({ line }) => line.kind === 'heading');
  const known = new Set(phases.flatMap(withRepeats).map(({ line }) => line.number));
  return headings
    .flatMap((heading, index) => {
      const { line, title, at } = heading;
      if (known.has(line.number) || unread.some((problem) => problem.line === line.number)) return [];
      const above = sections.findLast((phase) => phase.line.start < line.start);
      const peer = above ?? sections[0];
      if (peer?.line.depth !== line.depth || (above && line.start < above.whole.end)) return [];
      if (isFurniture(heading) || isContainer(heading) || NOT_PLANNED.test(title.name)) return [];
      const isBetween = above && above !== sections.at(-1);
      if (!isBetween && !soundsLikeSequel(heading, peer)) return [];
      const body = lines.slice(at + 1, headings.slice(index + 1).find((next) => next.line.depth <= line.depth)?.at);
      const hasOpenStep = body.some(({ kind, text }) => kind === 'item' && leadingBox(text)?.ticked === false);
      if (!hasOpenStep || body.some(({ number }) => known.has(number))) return [];
      const problem = `"${clip(title.name, 80)}" is not read as a phase, so its steps are in none`;
      return located({ file, line: line.number, message: `${problem}. If it is one, write it as the others are.` });
    })
    .slice(0, MAX_WARNINGS);
}

/** It calls itself a phase, as "Final Phase" does, or goes on counting. */
function soundsLikeSequel({ title, line }: Heading, last: Found): boolean {
  const label = fold(last.title.label);
  const words = title.name.split(/[\s:：]+/, 2).map(fold);
  const isLabelled = label !== '' && words.some((word) => word === label || isMisspelling(word, label));
  return isLabelled || Number(numberedTitle(line)?.id) === Number.parseInt(last.title.id ?? '', 10) + 1;
}

/** A problem for each phase that has the id and the name of an earlier one. */
export function twins(file: string, phases: readonly Found[]): Map<Found, Problem> {
  const firstLines = new Map<string, number>();
  const problems = new Map<Found, Problem>();
  for (const phase of phases) {
    const { title, line } = phase;
    const key = `${foldId(title.id)} ${fold(title.name)}`;
    const first = firstLines.get(key);
    const message = `${title.name} is here a second time, after line ${first}. Join the two, or rename one.`;
    if (first) problems.set(phase, { file, line: line.number, message });
    else firstLines.set(key, line.number);
  }
  return problems;
}
