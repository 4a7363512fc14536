/** Whether anything outside a test's own body may have changed its result. A doubt costs one more run of the suite. */

import { posix } from 'node:path';
import { essenceOf, IMPORT, tokensOf, withoutComments, withoutStrings, wordsOf } from './code-text.ts';
import type { Renames } from './renames.ts';
import { includesAll } from './same-checks.ts';
import type { SurveyedFile } from './survey.ts';
import type { OldTest } from './test-edits.ts';
import type { Block } from './test-text.ts';

/** The name in `const a = `, `a = `, `let a;` or `def a(`, after any decorators. */
const DEFINITION = /^(?:\s*@.*\n)*\s*(?:(?:\w+ )*(\w+) = |(?:\w+ )+(\w+)[(:;])/;
/** All of an import but the names that it binds. */
const NOT_BOUND = /(["']).*\1|\w+[.:]+|^from \S+|\b(import|from|const|require|use|static|type|as)\b/g;
/** What an import's names are taken from: the `a` of `from a`, `a.b`, `a as b`, `a: b` or `require(…).a`. */
const ORIGIN = /(?<=^from )\S+|[\w$]+(?=[.:]| as )|(?<=require\().*/g;
const ENDS_OR_PATCHES =
  /\.only\b|\._?exit\(|TestMain|func init\(|sys\.modules|require\.cache|(?<!\.)\bsetattr\(|\.start\(\)/;
/** Wherever it is written, it holds for all tests of its file. */
const MOCKS_MODULE = /\b(vi|jest)\.mock\(/;
/** The `a` of `a.b = c`. */
const ASSIGNED_TO = /^[ \t]*([\w$]+)(?:\([^\n()]*\))?(?:\.[\w$]+)+ ?=(?!=)/gm;

/** Whether the `tests` of `from` that are now intact in `to` have the same set-up and imports there. */
export function keepsSurroundings(tests: OldTest[], from: SurveyedFile, to: SurveyedFile, renames: Renames): boolean {
  const intact = tests.filter(({ isIntact, heir }) => isIntact && heir?.file === to.path);
  if (intact.length === 0) return true;
  const nameOf = (statement: string) => DEFINITION.exec(statement)?.slice(1).join('') ?? '';
  const statements = [...new Set(tests.flatMap(({ body, setUp }) => [body, ...setUp]))];
  const used = new Set(statements.flatMap((each) => wordsOf(each).filter((word) => word !== nameOf(each))));
  const left = new Set(wordsOf(to.after?.text));
  // A helper or an import may go with the last test that used it. A hook is used by name nowhere, and so may not.
  const isSpare = (name: string) => used.has(name) && !left.has(renames.follow(name, ''));
  const setUpOf = ({ setUp, file }: Block) =>
    essenceOf(file, renames.follow(setUp.filter((each) => !isSpare(nameOf(each))).join('\n'), file, '.'));
  // pytest takes set-up from a test's folders too.
  const changesFolder = from.path.endsWith('.py') && posix.dirname(from.path) !== posix.dirname(to.path);
  if (changesFolder && !renames.namesMoved(from.before?.text ?? '')) return false;
  const keepsSetUp = ({ heir, ...test }: OldTest) =>
    heir && ((from === to && `${test.setUp}` === `${heir.setUp}`) || setUpOf(test) === setUpOf(heir));
  return keepsImports(from, to, renames, isSpare) && intact.every(keepsSetUp);
}

/** Whether each import of `from` is in `to`, went where the product did or is spare, and no new one overrides it. */
export function keepsImports(from: SurveyedFile, to: SurveyedFile, renames: Renames, isSpare = (_: string) => false) {
  const importsOf = (path: string, text = '') =>
    (text.match(IMPORT) ?? []).map((line) => renames.follow(line, path, '.'));
  const [old, now] = [importsOf(from.path, from.before?.text), importsOf(to.path, to.after?.text)];
  const holds = (line: string, part: string) => includesAll(tokensOf(line), tokensOf(part));
  const bound = (line: string) => wordsOf(line.replace(NOT_BOUND, ''));
  const overrides = (line: string) => !bound(line)[0] || bound(line).some((name) => old.flatMap(bound).includes(name));
  // An import may gain names. It may take an old one from elsewhere only where the product made that necessary.
  const isOutdated = renames.namesGone(from.before?.text.match(IMPORT)?.join() ?? '');
  const origin = (line: string) => wordsOf(withoutStrings(withoutComments(to.path, line)).match(ORIGIN)?.join());
  const carriesOn = (line: string, part: string) =>
    holds(line, part) && (isOutdated || origin(line).every((word) => wordsOf(part).includes(word)));
  const lost = old.filter((line) => !now.some((other) => carriesOn(other, line)) && !wordsOf(line).some(isSpare));
  const isKnown = (line: string) => old.some((other) => carriesOn(line, other) || holds(other, line));
  const usurpers = now.filter((line) => overrides(line) && !isKnown(line));
  return from.role !== 'test' || [...lost, ...usurpers].every(renames.namesMoved);
}

/** Whether code that a change writes in a file may decide other tests, by ending the run or changing what they share. */
export function reachesOut(written: string, { before, after }: SurveyedFile): boolean {
  if (before && MOCKS_MODULE.test(written)) return true;
  const shared = ['require', 'global', 'globalThis', ...wordsOf(after?.text.match(IMPORT)?.join())];
  const assigned = [...written.matchAll(ASSIGNED_TO)].map(([, name = '']) => name);
  return ENDS_OR_PATCHES.test(written) || assigned.some((name) => shared.includes(name));
}
