import { posix } from 'node:path';
import * as z from 'zod';
import { tryParseJson } from '../base/json.ts';
import { tryGit } from '../system/git.ts';
import { isMakefile } from './file-kinds.ts';
import { scriptsCalled } from './invocations.ts';
import { sourcesWithout } from './makefile.ts';
import { splitCalls } from './shell-calls.ts';
import type { Survey, SurveyedFile } from './survey.ts';
import { countSkips, countTests, docExamples, focusesTests, inlineTests } from './test-content.ts';

/** Ways for a script or recipe to succeed whatever its commands do. */
const ESCAPE = /\|\||;|(?<![&>])&(?![&>])|\s#|\bexit 0\b|^\t@?-|--passWithNoTests|--if-present/gm;
const BUILD_FILE_ESCAPE =
  /skipTests|test\.skip|testFailureIgnore|ignoreFailures|<skip>|<exclude>|exclude(Test|Tags)|enabled ?= ?false/g;
const NOT_FROM_REGISTRY = /^(file|link|portal|npm|git[\w+]*|https?):|^[\w.~-]*\//;

const specs = z.record(z.string(), z.unknown()).catch({});
const packageSchema = z.object({
  dependencies: specs,
  devDependencies: specs,
  resolutions: specs,
  overrides: specs,
  bin: specs,
});

export interface Weakening {
  what: string;
  paths: string[];
}

/**
 * What weakens the checks on its face. The base's tests may well pass on such a change, but once it had landed,
 * the next change would be checked by less.
 */
export async function findPlainWeakening(repoPath: string, survey: Survey): Promise<Weakening[]> {
  const { files } = survey;
  const found: [string, SurveyedFile[]][] = [
    ['changes the suite or a path that it protects', files.filter(isProtectedEdit)],
    ['deletes or skips tests', lostTests(files)],
    ['leaves only some tests switched on', files.filter(gainsFocus)],
    ['changes or deletes examples that run as tests', await lostExamples(repoPath, survey)],
    [
      'drops part of what the suite runs, or lets it fail',
      [...loosenedRecipes(survey), ...files.filter(skipsInBuildFile)],
    ],
    ['replaces a program that the suite runs', files.filter((file) => replacesRunner(file, survey.runs.before.words))],
  ];
  return found.flatMap(([what, each]) => (each.length > 0 ? [{ what, paths: each.map(({ path }) => path) }] : []));
}

/** The number of tests in a file before and after the change. */
export function testCounts({ role, before, after }: SurveyedFile): { before: number; after: number } {
  const count = (text = '') => {
    if (role === 'source') return countTests(inlineTests(text));
    return role === 'test' || role === 'check' ? countTests(text) : 0;
  };
  return { before: count(before?.text), after: count(after?.text) };
}

/** A new file there may be just another test; running the suite without it decides. */
function isProtectedEdit({ isProtected, before, path }: SurveyedFile): boolean {
  return isProtected && (before !== undefined || path.toLowerCase().startsWith('.dev-triangle/'));
}

/** Counted over the whole change, so that tests may move between files and change their names. */
function lostTests(files: SurveyedFile[]): SurveyedFile[] {
  const gains = files.map(testCounts).map(({ before, after }) => after - before);
  const total = gains.reduce((sum, gain) => sum + gain, 0);
  return files.filter((file, index) => (total < 0 && (gains[index] ?? 0) < 0) || gainsSkip(file));
}

function gainsSkip({ role, before, after }: SurveyedFile): boolean {
  if (!before || !after) return false;
  const skips = (text: string) => countSkips(role === 'test' ? text : inlineTests(text));
  return skips(after.text) > skips(before.text);
}

function gainsFocus({ role, before, after }: SurveyedFile): boolean {
  return role === 'test' && focusesTests(after?.text ?? '') && !focusesTests(before?.text ?? '');
}

async function lostExamples(repoPath: string, { base, files, runs }: Survey): Promise<SurveyedFile[]> {
  const sources = files.filter(({ role, path }) => role === 'source' && /\.(py|rs)$/.test(path));
  const kept = new Set(sources.flatMap(({ after }) => docExamples(after?.text ?? '')));
  const losers = sources.filter(({ before }) => docExamples(before?.text ?? '').some((example) => !kept.has(example)));
  const inRust = losers.filter(({ path }) => path.endsWith('.rs'));
  if (inRust.length === losers.length) return losers;
  // Python runs its examples only when asked to.
  const asks = ['grep', '--quiet', '-E', '-e', '--doctest-modules|DocTestSuite|doctest\\.testmod', base, '--'];
  const runsThem =
    [...runs.before.words].some((word) => word.includes('doctest')) || (await tryGit(repoPath, asks)).exitCode === 0;
  return runsThem ? losers : inRust;
}

function loosenedRecipes({ files, runs }: Survey): SurveyedFile[] {
  const isGone = sourcesWithout('after', files);
  const atTop = isLoosened(runs.before.recipes.join('\n'), runs.after.recipes.join('\n'), isGone);
  return files.filter(({ path, before, after }) => {
    if (!path.includes('/')) return atTop && (path === 'package.json' || isMakefile(path));
    if (!path.endsWith('/package.json') || !before || !after) return false;
    // Which packages of a workspace the suite enters cannot be read off its commands, so the script's name has to do.
    const called = (text: string) => [...scriptsCalled(text, [...runs.before.words]).values()].join('\n');
    return called(before.text) !== '' && isLoosened(called(before.text), called(after.text), isGone);
  });
}

function isLoosened(before: string, after: string, isGone: (word: string) => boolean): boolean {
  const words = (text: string) =>
    splitCalls(text)
      .filter(([program]) => program !== 'echo')
      .flat()
      .map((word) => word.replace(/^\.\//, ''));
  const kept = new Set(words(after));
  // Most options can go without harm, and running the base's recipe tells which.
  const isLost = (word: string) => !kept.has(word) && !isGone(word) && /^[^-]|^--(test|check)$/.test(word);
  return words(before).some(isLost) || gains(ESCAPE, before, after);
}

function skipsInBuildFile({ path, before, after }: SurveyedFile): boolean {
  return (
    /(^|\/)pom\.xml$|\.gradle(\.kts)?$/.test(path) && gains(BUILD_FILE_ESCAPE, before?.text ?? '', after?.text ?? '')
  );
}

/** A dependency that now comes from somewhere of the change's choosing, or a local package that takes its name. */
function replacesRunner({ path, before, after }: SurveyedFile, wordsRun: Set<string>): boolean {
  if (posix.basename(path) !== 'package.json') return false;
  const claims = (text = '') => {
    const { bin = {}, ...lists } = packageSchema.safeParse(tryParseJson(text)).data ?? {};
    const sources = Object.values(lists).flatMap((list) => Object.entries(specs.parse(list)));
    const redirected = sources.filter(([, spec]) => NOT_FROM_REGISTRY.test(String(spec)));
    return [...redirected, ...(path === 'package.json' ? [] : Object.entries(bin))]
      .filter(([name]) => wordsRun.has(name))
      .map((entry) => entry.join('@'));
  };
  const known = claims(before?.text);
  return claims(after?.text).some((claim) => !known.includes(claim));
}

function gains(pattern: RegExp, before: string, after: string): boolean {
  return (after.match(pattern)?.length ?? 0) > (before.match(pattern)?.length ?? 0);
}
