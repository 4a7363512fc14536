import { basename } from 'node:path';
import type { SuiteRun } from '../../../ledger/evidence.ts';
import type { Finding } from '../../../ledger/findings.ts';
import type { Call } from '../reading/suite-calls.ts';
import { ranToEnd, type Test, testId } from '../reports/test-list.ts';
import { lacksProgram } from '../running/missing-program.ts';
import { baseResultFinder } from './compare.ts';
import type { Base, Change } from './observations.ts';
import { failed, passed, type Result, resultsOf, settled, suspectsOf } from './tries.ts';

const RUNNER = /(^|[ /])(--test|vitest|jest|mocha|pytest|mvnw?|gradlew?|ctest|(go|cargo) test)( |$)/;
const BAILS =
  / (--bail|-x|--exitfirst|--maxfail|-failfast)\b|^(pnpm .*(-r|--recursive)|turbo|lerna)\b(?!.*--(no-bail|continue))/;
const CHECKS_NOTHING = /^(echo|exit|cd|fi|tee|set|export|npm|pnpm|yarn|make|(ba)?sh)?$/;

/** The failures of a change's run, each laid at the door of the change, the base or chance. */
export function weighFailures(base: Base, change: Change): { findings: Finding[]; isExcused: boolean } {
  const passedLater = settled(change) !== change;
  if (passedLater && suspectsOf(change).length === 0)
    return { findings: [waveringSuite(base, change)], isExcused: true };
  const onBase = baseResultFinder(base, change);
  const results = resultsOf(change);
  const findings = results.flatMap((test): Finding[] => {
    const { file, name, message } = test;
    const was = onBase(test);
    if (failed(test)) return [{ what: was && failed(was) ? 'fails_on_base' : 'failed', file, name, message }];
    if (!test.wavers) return [];
    return [{ what: waversAnyway(test, was, base, change) ? 'flaky_on_base' : 'flaky', file, name, message }];
  });
  const isBlameless = findings.length > 0 && findings.every(({ what }) => what !== 'failed');
  const isWhole = passedLater || (ranToEnd(change.list) && !stopsAtFailure(change.run, change.survey.calls.after));
  const isSound = results.some(passed) && !results.filter(failed).some(isCrash);
  return { findings, isExcused: isBlameless && isWhole && isSound };
}

/** A failure under the name of its file is a script or a file that broke off, and nothing shows how far it got. */
function isCrash({ file, name, message = '' }: Test): boolean {
  return name === basename(file) || lacksProgram(message);
}

/** Whether the change is not why an old test wavers. At landing it never is, since it passed before it was rebased. */
function waversAnyway(test: Test, was: Result | undefined, base: Base, { isLanding }: Change): boolean {
  return was !== undefined && (was.wavers || failed(was) || isLanding || base.flaky.includes(testId(test)));
}

/** Stands for all the tests of a suite that gives no list. */
export function wholeSuite({ suite }: Pick<Change, 'suite'>) {
  return { file: '', name: `the suite "${suite.name}"`, occurrence: 1 };
}

function waveringSuite(base: Base, change: Change): Finding {
  const { file, name } = wholeSuite(change);
  const isKnown = change.isLanding || base.flaky.includes(testId(wholeSuite(change)));
  const anyway = isKnown || [base, ...(base.again ?? [])].some(({ run }) => run.outcome === 'checks_failed');
  return { what: anyway ? 'flaky_on_base' : 'flaky', file, name, message: change.run.failingOutput };
}

/** Within one command, nothing shows what a failed test kept from running: the `b` of `a && b`, or all after `--bail`. */
export function stopsAtFailure({ commands }: SuiteRun, calls: Call[][]): boolean {
  const checks = commands.filter(({ phase }) => phase === 'check');
  return calls.some((each, index) => {
    if (!checks[index]?.exitCode) return false;
    const lines = each.map(({ words }) => words.join(' '));
    const programs = lines.filter((line) => !CHECKS_NOTHING.test(line.split(' ')[0] ?? ''));
    const runner = Math.max(
      0,
      programs.findIndex((line) => RUNNER.test(line)),
    );
    return runner < programs.length - 1 || lines.some((line) => BAILS.test(line) && !line.startsWith('set '));
  });
}
