import { fold, foldId, type Problem } from '../model.ts';
import { isBoldLine } from './extent.ts';
import { compareIds } from './find-phases.ts';
import type { Line } from './lines.ts';
import type { Found } from './presentations.ts';
import { countedTitle, readTitle } from './title.ts';

/** A heading in HTML, or one inside a tag. */
const IN_HTML = /^<h[1-6]\b[^>]*>|^<\w[^>]*>\s*#{1,6} /i;

/** The lines that would be the next phase, had they been written as the others are, or a fence above them been closed. */
export function swallowedPhases(file: string, lines: readonly Line[], phases: readonly Found[]): Problem[] {
  const ids = new Set(phases.map(({ title }) => foldId(title.id ?? '')));
  return lines.flatMap((line) => {
    const { text, number, depth, hiddenBy, start } = line;
    if (!hiddenBy && !IN_HTML.test(text) && !isBoldLine(line)) return [];
    const read = readTitle(text.replace(IN_HTML, ''), { start: 0, line: 0 });
    const { id, label } = read.id === null ? (countedTitle(read) ?? read) : read;
    const at = phases.findLastIndex(({ line }) => line.number < number);
    const [above, below] = [phases[at], phases[at + 1]];
    if (!above || id === null || ids.has(foldId(id)) || fold(above.title.label) !== fold(label)) return [];
    const isNext = below
      ? compareIds(above.title.id, id) < 0 && compareIds(id, below.title.id) < 0
      : Number(id) === Math.floor(Number(above.title.id)) + 1;
    const problem = (message: string) => ({ file, line: number, message, blocks: true });
    if (!hiddenBy) {
      // "Phase 2.1" or "Phase 2a" in bold is a part of phase 2.
      const isTakenIn = isNext && label && start < above.whole.end && /^\d+$/.test(id);
      return isTakenIn
        ? problem(`This is read as a part of ${above.title.name}. Write it as the other phases are.`)
        : [];
    }
    if (above.line.depth !== depth || (!isNext && !hiddenBy.opensTwice)) return [];
    const hidden = `This heading is not read: the ${hiddenBy.block} from line ${number - hiddenBy.linesAbove} hides it`;
    return problem(`${hidden}. Close that above it, or start an example with \`\`\`markdown.`);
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
