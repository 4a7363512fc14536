import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ChangedFile } from './changed-files.ts';
import { isTestFile } from './file-kinds.ts';

export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

const SOURCE_NAME = /^[\w./-]+\.(c|cc|cpp|h|hpp|o|s)$/i;
/** A rule for one object file, with a single call of the compiler or no recipe. */
const OBJECT_RULE =
  /^([\w./-]+\.o) *:[^\n=;]*(?:\n\t@?(?:\$[({](?:CC|CXX)[)}]|g?cc|clang|[cg]\+\+) [^\n;&|`]*)?$(?!\n\t)/gm;

/** The recipes that a call of make with these words runs. */
export function recipesCalled(makefile: string, words: string[]): string[] {
  const rules = [
    ...makefile.replace(/\\\r?\n|\r/g, ' ').matchAll(/^([^\s#:=][^\n:=]*):(?!:?=)(.*)((?:\n\t.*)*)/gm),
  ].map(([, targets = '', needs = '', recipe = '']) => ({ targets: targets.trim().split(/\s+/), needs, recipe }));
  const named = words.filter((word) => rules.some(({ targets }) => targets.includes(word)));
  const first = rules.find(({ targets }) => !targets[0]?.startsWith('.'))?.targets ?? [];
  const reached = new Set(named.length > 0 ? named : first);
  const recipes: string[] = [];
  for (const target of reached) {
    for (const { needs, recipe } of rules.filter(({ targets }) => targets.includes(target))) {
      for (const need of needs.split(/\s+/)) reached.add(need);
      recipes.push(recipe);
    }
  }
  return recipes;
}

/** Whether a makefile only keeps up with source files that came and went, without which the code cannot be built. */
export function onlyFollowsSources(before: string, after: string, files: ChangedFile[]): boolean {
  const [isGone, isNew] = [sourcesWithout('after', files), sourcesWithout('before', files)];
  const linesOf = (text: string, isExcused: (name: string) => boolean) =>
    text
      .replace(/\r/g, '')
      .replace(/\\\n/g, ' ')
      .replace(OBJECT_RULE, (rule, target) => (isExcused(target) ? '' : rule))
      .split('\n')
      .map((line) => line.trimEnd().split(/[ \t]+/));
  const shape = (lines: string[][]) =>
    lines.map((words) => words.filter((word) => !SOURCE_NAME.test(word)).join(' ')).filter(Boolean);
  const [old, now] = [linesOf(before, isGone), linesOf(after, (name) => isGone(name) || isNew(name))];
  const kept = new Set(now.flat());
  return (
    isDeepStrictEqual(shape(old), shape(now)) && old.flat().every((word) => !word || kept.has(word) || isGone(word))
  );
}

/** Tells the names of source files that one side of a change lacks, and of their object files. */
export function sourcesWithout(side: 'before' | 'after', files: ChangedFile[]): (word: string) => boolean {
  const sources = files.filter((file) => !file[side] && SOURCE_NAME.test(file.path) && !isTestFile(file.path));
  const stems = new Set(sources.map(({ path }) => posix.parse(path).name));
  return (word) => SOURCE_NAME.test(word) && stems.has(posix.parse(word).name);
}
