import { isTestFile } from '../reading/file-kinds.ts';
import type { Call } from '../reading/suite-calls.ts';
import type { SurveyedFile } from '../reading/survey.ts';
import { hasList } from '../reports/test-list.ts';
import { VERIFY_PATH } from '../suites/verify-file.ts';
import type { Base, Change } from './observations.ts';
import { pathMatcher } from './permission.ts';

/** Python's doctests, and the assertions in Rust's. They sit within the code, so no run can put them back. */
const DOC_EXAMPLE = />>> .*(?:\r?\n[ \t]*(?!>>>|"""|''')\S.*)*|\/\/[/!].*\bassert\w*!.*/g;
/** The check in `node lint.js` or `python -m mypy`. Its interpreter stays for the tests when it is dropped. */
const INTERPRETED_CHECK = /(check|verif|valid|lint|smoke|mypy|pyright|flake8|ruff|doctest)[\w-]*\.([cm]?[jt]s|py)$/i;
const CHECKS_NOTHING = /^(echo|cd|rm|mkdir|npm|pnpm|yarn|set|export|then|else|fi|for|do|done|esac)$/;
/** What these are given says whether a check runs, or whether its failure counts. */
const DECIDES = /^(test|\[\[?|case|for|exit|return)$/;

export interface Weakening {
  /** Goes on from "The change". */
  what: string;
  names: string[];
}

/** What no list shows, and yet would leave the next change checked by less. */
export function weakensLaterChecks(base: Base, change: Change): Weakening[] {
  const { files } = change.survey;
  const isProtected = pathMatcher([...change.suite.protect, VERIFY_PATH]);
  // A new file there may be just another test. Running the suite without it decides.
  const isProtectedEdit = ({ path, before }: SurveyedFile) =>
    isProtected(path) && (before || /^\.dev-triangle\//i.test(path));
  const found: [string, SurveyedFile[]][] = [
    ['changes the suite or a path that it protects', files.filter(isProtectedEdit)],
    ['changes or deletes examples that run as tests', lostExamples(base, change)],
    [
      'drops part of what the suite runs, or lets it fail',
      callsLess(change) ? files.filter(({ role }) => role === 'settings' || role === 'program') : [],
    ],
  ];
  return found.flatMap(([what, each]) => (each.length > 0 ? { what, names: each.map(({ path }) => path) } : []));
}

function lostExamples(base: Base, { survey: { files, calls, renames }, mayChangeTests }: Change): SurveyedFile[] {
  const examplesIn = (path: string, text = '') =>
    (renames.follow(text, path).match(DOC_EXAMPLE) ?? []).map((each) => each.replace(/\s/g, ''));
  const sources = files.filter(({ role, path }) => role === 'source' && !pathMatcher(mayChangeTests)(path));
  const kept = new Set(sources.flatMap(({ path, after }) => examplesIn(path, after?.text)));
  const runsAll = calls.before.flat().some(({ words }) => words.some((word) => word.includes('doctest')));
  const areRun = (path: string) => runsAll || path.endsWith('.rs') || base.list.tests.some(({ file }) => file === path);
  return sources.filter(
    ({ path, before }) => examplesIn(path, before?.text).some((each) => !kept.has(each)) && areRun(path),
  );
}

/** A linter or a type checker lists nothing, so only the calls show that it is gone. The list speaks for arguments. */
function callsLess({ survey: { calls, files }, list }: Change): boolean {
  const isCheck = (path: string) => INTERPRETED_CHECK.test(path) && !isTestFile(path);
  // Moving a script loses nothing, and a deleted test is accounted for by name.
  const isExcused = (script: string) =>
    files.some(({ path, after, renamedTo }) => path === script && !after && (renamedTo || !isCheck(path)));
  const counts = (script: string) => (!hasList(list) || isCheck(script)) && !isExcused(script);
  const binding = (all: Call[]) =>
    all.flatMap(({ words: [program = 'echo'], files: run, mayFail }) => {
      if (mayFail || CHECKS_NOTHING.test(program) || isPlainValue(program, all)) return [];
      // Without the extension, `python -m mypy` is the same as `mypy`.
      return [program, ...run.filter(counts).map((path) => path.replace(/\.py$/, ''))];
    });
  const kept = new Set(binding(calls.after.flat()));
  return binding(calls.before.flat()).some((each) => !kept.has(each));
}

/** `PORT=3000` is one. `LINT=eslint` is none where `$LINT` is called, and nor is a variable that decides. */
function isPlainValue(word: string, calls: Call[]): boolean {
  const name = /^(\w+)=/.exec(word)?.[1];
  if (!name) return false;
  const deciding = calls.flatMap(({ words }) => (DECIDES.test(words[0] ?? '') ? words : words.slice(0, 1)));
  return !deciding.some((each) => /\$\W?(\w+)/.exec(each)?.[1] === name);
}
