import type { Finding } from '../../../ledger/findings.ts';
import type { Call } from '../reading/suite-calls.ts';
import { ranToEnd, type Test, testId } from '../reports/test-list.ts';
import type { Base, Change } from './observations.ts';
import { failed, type Result, resultsOf, settled, suspectsOf } from './tries.ts';

const RUNNER = /(^|\/)(--test|vitest|jest|mocha|pytest|mvnw?|gradlew?|ctest)$|^(go|cargo) test$/;
const STOPS_AT_FAILURE = /^(--bail|-x|--exitfirst|--maxfail|-failfast)$/;

/** The failures of a change's run, each laid at the door of the change, the base or chance. */
export function weighFailures(base: Base, change: Change): { findings: Finding[]; isExcused: boolean } {
  const passedLater = settled(change) !== change;
  if (passedLater && suspectsOf(change).length === 0)
    return { findings: [waveringSuite(base, change)], isExcused: true };
  const onBase = new Map(resultsOf(base).map((test) => [testId(test), test]));
  const results = resultsOf(change);
  const findings = results.flatMap((test): Finding[] => {
    const { file, name, message } = test;
    const was = onBase.get(testId(test));
    if (failed(test)) return [{ what: was && failed(was) ? 'fails_on_base' : 'failed', file, name, message }];
    if (!test.wavers) return [];
    return [{ what: waversAnyway(test, was, base, change) ? 'flaky_on_base' : 'flaky', file, name, message }];
  });
  const isBlameless = findings.length > 0 && findings.every(({ what }) => what !== 'failed');
  const isWhole = passedLater || (ranToEnd(change.list) && !stopsAtFailure(change.survey.calls.after));
  return { findings, isExcused: isBlameless && isWhole };
}

/** A change that passed once does not become the cause of an old test's wavering by being rebased. */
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
export function stopsAtFailure(commands: Call[][]): boolean {
  return commands.some((calls) => {
    const first = calls.findIndex(({ words }) =>
      [...words, words.slice(0, 2).join(' ')].some((word) => RUNNER.test(word)),
    );
    const { words = [] } = calls[first] ?? {};
    const bails = words.some((word) => STOPS_AT_FAILURE.test(word));
    return (
      first !== -1 &&
      (bails || calls.slice(first + 1).some(({ words: [program] }) => !/^(echo|exit|cd|fi|tee)?$/.test(program ?? '')))
    );
  });
}
