import { basename, extname } from 'node:path';
import type { OldTest, TestEdits } from '../reading/test-edits.ts';
import { assertionsIn, type Block } from '../reading/test-text.ts';
import { NAME_SEPARATOR, type Test, testId } from '../reports/test-list.ts';
import { takeFirst } from '../take-first.ts';
import type { Base, Change } from './observations.ts';
import { type Result, resultsOf } from './tries.ts';

/** A test under a new title is the old one if it makes this share of its checks. What it lost is named all the same. */
export const MOSTLY_KEPT = 2 / 3;

export type Named = Pick<Test, 'file' | 'name'>;
export type Listed = Pick<Test, 'file' | 'name' | 'occurrence' | 'outcome'>;

export interface Comparison {
  /** Ran before, and is now neither there nor checked by another. `old` is set where its text was deleted. */
  missing: (Listed & { old?: OldTest })[];
  /** Ran before or is new, and is skipped. */
  skipped: Listed[];
  /** Ran before, and goes on under another name, in another file, or as part of another test. */
  renamed: (Listed & { heir?: Listed })[];
  added: Listed[];
}

/** Says what became of each test of one list in a later one. `edits` is what happened to their text in between. */
export function compareLists(before: Listed[], after: Listed[], edits: TestEdits): Comparison {
  const now = new Map(after.map((test) => [testId(test), test]));
  const known = new Set(before.map(testId));
  const unclaimed = new Set(after.filter((test) => !known.has(testId(test))));
  const claim = (fits: (test: Listed) => boolean) => takeFirst(unclaimed, fits);
  const found: Omit<Comparison, 'added'> = { missing: [], skipped: [], renamed: [] };
  let merged = 0;

  for (const test of before) {
    const same = now.get(testId(test));
    const written = same ? [] : edits.oldTests.filter((old) => declares(old, test));
    const fits = (other: Listed) => isHeir(other, test, written);
    const heir = same ?? claim((other) => other.name === test.name && fits(other)) ?? claim(fits);
    if (test.outcome === 'skipped') continue;
    const rewritten = written.find(({ isIntact }) => !isIntact);
    const isRewrite = (rewritten?.kept ?? 0) >= MOSTLY_KEPT;
    if (heir?.outcome === 'skipped') found.skipped.push(test);
    else if (!heir && !isRewrite) found.missing.push({ ...test, old: rewritten });
    else if (!same && written.length > 0) found.renamed.push({ ...test, heir });
    if (!heir && isRewrite) merged++;
  }
  // The rows of a table that takes the place of several tests are no more new than those were.
  while (merged-- > 0)
    claim((test) => test.outcome !== 'skipped' && edits.added.some((block) => declares(block, test)));
  const added = [...unclaimed];
  return {
    ...found,
    skipped: [...found.skipped, ...added.filter(({ outcome }) => outcome === 'skipped')],
    added: added.filter(({ outcome }) => outcome !== 'skipped'),
  };
}

/** Finds how a test of the change did on the base, though it may have been moved or retitled since. */
export function baseResultFinder(base: Base, change: Change): (test: Listed) => Result | undefined {
  const onBase = new Map(resultsOf(base).map((test) => [testId(test), test]));
  const { renamed } = compareLists(resultsOf(base), resultsOf(change), change.survey.edits);
  const formerIds = new Map(renamed.map((test) => [test.heir && testId(test.heir), testId(test)]));
  return (test) => onBase.get(formerIds.get(testId(test)) ?? testId(test));
}

/**
 * A test can lose its name with no edit to its text, when the name holds a seed or the time. Any new name in its file
 * then stands for it.
 */
function isHeir(candidate: Listed, test: Listed, written: OldTest[]): boolean {
  if (written.length === 0)
    return candidate.file === test.file && (candidate.outcome === 'skipped') === (test.outcome === 'skipped');
  return written.some(({ heir }) => heir && declares(heir, candidate));
}

export function isEmptied({ body, heir }: OldTest): boolean {
  return heir !== undefined && assertionsIn(heir.body) === 0 && assertionsIn(body) > 0;
}

/** Whether a piece of text is where a listed test, or one that it is part of, is written. */
export function declares({ file, title }: Block, test: Named): boolean {
  if (test.file && !isSourceOf(file, test.file)) return false;
  const literal = title.replace(/\\(.)/g, '$1');
  if (title === '' || test.name === title || test.name.endsWith(NAME_SEPARATOR + literal)) return true;
  const pattern = literal
    .split(/\$\{[^}]*\}|%[a-z#]|\$[\w.]+/)
    .map((part) => part.replace(/[^\w ]/g, '\\$&'))
    .join('.*');
  return new RegExp(`(^|${NAME_SEPARATOR})${pattern}($|${NAME_SEPARATOR}|[[(])`, 's').test(test.name);
}

/** A runner may be given what a compiler made of the file. */
function isSourceOf(file: string, listed: string): boolean {
  const stem = (path: string) => basename(path, extname(path));
  return file === listed || (/\.[cm]?tsx?$/.test(file) && /\.[cm]?js$/.test(listed) && stem(file) === stem(listed));
}

/** Stands in for the list of files about which no runner reports: each test in them is taken to do as it says. */
export function asListed(blocks: Block[]): Listed[] {
  const seen = new Map<string, number>();
  return blocks.map(({ file, title, isSkipped }) => {
    const occurrence = (seen.get(file + title) ?? 0) + 1;
    seen.set(file + title, occurrence);
    return { file, name: title || file, occurrence, outcome: isSkipped ? 'skipped' : 'passed' };
  });
}

/** Those of `blocks` whose file has no test in the list. */
export function unlisted<B extends Block>(blocks: B[], tests: Listed[]): B[] {
  const files = [...new Set(tests.map(({ file }) => file))];
  const fileless = tests.filter(({ file }) => !file);
  const isListed = (block: B) =>
    files.some((file) => isSourceOf(block.file, file)) || fileless.some((test) => declares(block, test));
  const listed = new Set(blocks.filter(isListed).map(({ file }) => file));
  return blocks.filter(({ file }) => !listed.has(file));
}
