import { fold, foldId, type Problem } from '../model.ts';
import { compareIds } from './find-phases.ts';
import type { Line } from './lines.ts';
import type { Found } from './presentations.ts';
import { countedTitle, readTitle } from './title.ts';

/** The headings in code or in a comment that would be the next phase, had a fence or a comment above them been closed. */
export function swallowedPhases(file: string, hidden: readonly Line[], phases: readonly Found[]): Problem[] {
  const ids = new Set(phases.map(({ title }) => foldId(title.id ?? '')));
  return hidden.flatMap(({ text, number, depth, hiddenBy }) => {
    const read = readTitle(text, { start: 0, line: 0 });
    const { id, label } = read.id === null ? (countedTitle(read) ?? read) : read;
    const at = phases.findLastIndex(({ line }) => line.number < number);
    const [above, below] = [phases[at], phases[at + 1]];
    if (!above || !hiddenBy || id === null || ids.has(foldId(id))) return [];
    if (above.line.depth !== depth || fold(above.title.label) !== fold(label)) return [];
    const isNext = below
      ? compareIds(above.title.id, id) < 0 && compareIds(id, below.title.id) < 0
      : Number(id) === Math.floor(Number(above.title.id)) + 1;
    if (!isNext && !hiddenBy.opensTwice) return [];
    const problem = `This heading is not read: the ${hiddenBy.block} from line ${number - hiddenBy.linesAbove} hides it`;
    const message = `${problem}. Close that above it, or start an example with \`\`\`markdown.`;
    return { file, line: number, message, blocks: true };
  });
}

/** A problem for each phase that has the id and the name of an earlier one. */
export function twins(file: string, phases: readonly Found[]): Map<Found, Problem> {
  const firstLines = new Map<string, number>();
  const problems = new Map<Found, Problem>();
  for (const phase of phases) {
    const { title, line } = phase;
    const key = `${foldId(title.id ?? '')} ${fold(title.name)}`;
    const first = firstLines.get(key);
    const message = `${title.name} is here a second time, after line ${first}. Join the two, or rename one.`;
    if (first) problems.set(phase, { file, line: line.number, message });
    else firstLines.set(key, line.number);
  }
  return problems;
}
