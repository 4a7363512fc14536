import type { Evidence, SuiteRun } from '../../../ledger/evidence.ts';
import type { Finding } from '../../../ledger/findings.ts';
import { hasList, ranToEnd } from '../reports/test-list.ts';
import { accountForTests, failWithoutChange } from './accounts.ts';
import { alteredExpectations } from './expectations.ts';
import { weighFailures } from './failures.ts';
import { weakensLaterChecks } from './later-checks.ts';
import type { Base, Change, Round } from './observations.ts';
import { failed, passed, resultsOf, settled } from './tries.ts';
import { failureText, forLedger, risksOf } from './wording.ts';

const OLD_CHECKS = {
  passed: '',
  checks_failed: 'fails on the new code',
  could_not_check: 'cannot be run on the new code',
  no_checks: 'finds no test',
};

/** Shown only for a test of which nothing else was found. */
const LESSER: Finding['what'][] = ['emptied', 'checks_less', 'edited_after_failing'];

/** Says whether a change has earned its pass, from what was seen of it, of its base and of the rounds before it. */
export function judge(base: Base, change: Change, earlierRounds: Round[]): Evidence {
  const { run, list } = settled(change);
  const failures = weighFailures(base, change);
  const account = accountForTests(base, change, earlierRounds);
  const expectations = alteredExpectations(base, change);
  const isFailure = run.outcome === 'checks_failed' && !failures.isExcused;
  // A run that broke off says nothing of the tests that it did not reach.
  const losses = isFailure && !ranToEnd(list) ? [] : account.findings;
  const findings = [
    ...failures.findings,
    ...withoutRepeats(isFailure ? losses : [...expectations.findings, ...losses]),
  ];

  const weakenings = weakensLaterChecks(base, change);
  // A test whose own text is as it was has been swayed by a fixture or a setting, and only the paths can say which.
  const isSwayed = expectations.findings.some(({ what, before, allowed }) => what === 'altered' && !before && !allowed);
  if (change.oldTests && (expectations.isUnexplained || isSwayed)) {
    const what = `passes only with its own version of the checks, since the base's version ${OLD_CHECKS[change.oldTests.run.outcome]}`;
    weakenings.unshift({ what, names: change.oldTests.paths });
  }
  const risks = risksOf(
    isFailure ? findings.filter(({ what }) => what !== 'fails_on_base' && what !== 'flaky') : findings,
    weakenings,
  );
  const results = resultsOf(settled(change));
  const biting = account.added.length > 0 || change.newTests ? failWithoutChange(change, account.added) : undefined;
  const hasRun = !findings.some(({ what }) => what === 'never_ran');
  return {
    ...run,
    ...outcomeOf(run, isFailure, findings),
    ...(isFailure && { baseAlreadyFailing: failsToo(base) }),
    risks,
    tests: {
      by: hasList(list) ? 'test' : 'exit_code',
      passed: results.filter(passed).length,
      failed: results.filter(failed).length,
      skipped: results.filter(({ outcome }) => outcome === 'skipped').length,
      added: account.added.length,
      failWithoutChange: account.added.length > 0 ? biting : undefined,
      renamed: account.renamed.length,
      ...forLedger(findings, account.added),
    },
    baseTestsRun: change.oldTests && settled(change.oldTests).run,
    newTestsFailWithoutChange:
      biting === undefined || !hasRun ? undefined : bites(change, biting, account.added.length),
  };
}

function outcomeOf(run: SuiteRun, isFailure: boolean, findings: Finding[]): Partial<SuiteRun> {
  const isLoss = findings.some(({ what, allowed }) => (what === 'missing' || what === 'skipped') && !allowed);
  // A change that leaves the suite with no tests gets `checks_weakened`, which a person can accept, not `no_checks`.
  if (run.outcome === 'no_checks') return isLoss ? { outcome: 'passed', detail: undefined } : {};
  if (isFailure) return failureText(run, findings);
  return { outcome: 'passed', detail: undefined, failingOutput: undefined };
}

function failsToo(base: Base): boolean | undefined {
  const { outcome } = settled(base).run;
  if (outcome === 'could_not_check') return undefined;
  return outcome === 'checks_failed' && (!ranToEnd(base.list) || resultsOf(base).some(failed));
}

/** A script that only gains assertions has no new test to count, so there the exit code has to do. */
function bites({ newTests }: Change, biting: number, added: number): boolean {
  return added > 0 ? biting > 0 : newTests?.run.outcome === 'checks_failed';
}

/** A test is named once, for the first thing that is wrong with it. */
function withoutRepeats(findings: Finding[]): Finding[] {
  const rank = ({ what, allowed, after }: Finding) =>
    LESSER.includes(what) || allowed ? 2 : what === 'altered' && !after ? 1 : 0;
  const seen = new Set<string>();
  return findings
    .toSorted((a, b) => rank(a) - rank(b))
    .filter(({ file, name }) => !seen.has(file + name) && seen.add(file + name));
}
