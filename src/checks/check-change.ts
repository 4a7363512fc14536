import type { Evidence, Risk, SuiteRun } from '../../ledger/evidence.ts';
import { hasCode, type TriangleError } from '../base/errors.ts';
import type { Runtime } from '../system/runtime.ts';
import { baseFails } from './base-run.ts';
import { runBaseTests } from './base-tests.ts';
import { firstFew } from './first-few.ts';
import { newTestsFail } from './new-tests.ts';
import { findPlainWeakening, type Weakening } from './plain-weakening.ts';
import { type Checking, runSuite, type Target, withoutSuite } from './run-suite.ts';
import { secretRisks } from './secret-risk.ts';
import { asSuiteProblem, asUntrusted, findSuite, type Suite } from './suite.ts';
import { type Survey, surveyChange } from './survey.ts';

const VERDICTS = {
  checks_failed: 'fails on the new code',
  could_not_check: 'cannot be run on the new code',
  no_checks: 'finds no test',
};

interface ChangeCheck extends Target {
  repoPath: string;
  base: string;
  suite?: string;
  jobId: string;
  /** A repeated call with the same one repeats no finished run. A new one runs everything again. */
  attempt: string;
  signal?: AbortSignal;
}

/** Runs the base's suite on a change, and finds out whether a pass was earned. Throws only on abort or a fault. */
export async function checkChange(runtime: Runtime, request: ChangeCheck): Promise<Evidence> {
  const { repoPath, base, commit, tree, jobId, attempt, signal } = request;
  const suite = await chooseSuite(request);
  const scan = () => secretRisks(request, suite instanceof Error ? undefined : suite);
  if (!suite || suite instanceof Error) return { ...withoutSuite(tree, suite), risks: await scan() };

  const checking = { runtime, repoPath, suite, jobId, attempt, signal };
  const running = runSuite(checking, { commit, tree }, 'check');
  const reading = Promise.all([surveyChange(repoPath, base, commit, suite), scan()]);
  // The diff is read while the suite runs. Neither is left going when the other throws.
  await Promise.allSettled([running, reading]);
  const [{ run }, [survey, secrets]] = await Promise.all([running, reading]);
  const evidence = await weigh(checking, survey, run);
  return { ...evidence, risks: [...evidence.risks, ...secrets] };
}

async function weigh(checking: Checking, survey: Survey, run: SuiteRun): Promise<Evidence> {
  if (checking.suite.source === 'change') {
    const paths = survey.files
      .filter(({ role, isProtected }) => role !== 'source' || isProtected)
      .map(({ path }) => path);
    return { ...run, risks: weakened([{ what: 'was checked only by a suite that it brings itself', paths }]) };
  }
  const found = await findPlainWeakening(checking.repoPath, survey);
  if (run.outcome === 'could_not_check') return { ...run, risks: weakened(found) };
  if (run.outcome === 'checks_failed') {
    return { ...run, risks: weakened(found), baseAlreadyFailing: await baseFails(checking, survey.base) };
  }

  const baseTests = await runBaseTests(checking, survey);
  const baseTestsRun = baseTests?.run;
  if (run.outcome === 'no_checks') {
    if (!baseTests || baseTests.run.outcome === 'no_checks') return { ...run, risks: weakened(found) };
    // The suite exists and it succeeded. That it found nothing is this change's doing.
    found.unshift({ what: 'leaves the suite with no test to run', paths: baseTests.paths });
    return { ...run, outcome: 'passed', detail: undefined, risks: weakened(found), baseTestsRun };
  }
  if (baseTests && baseTests.run.outcome !== 'passed') {
    const what = `passes only with its own version of the checks, since the base's version ${VERDICTS[baseTests.run.outcome]}`;
    found.unshift({ what, paths: baseTests.paths });
  }
  const newTestsFailWithoutChange = await newTestsFail(checking, survey);
  return { ...run, risks: weakened(found), baseTestsRun, newTestsFailWithoutChange };
}

async function chooseSuite({ repoPath, base, commit, suite }: ChangeCheck): Promise<Suite | TriangleError | undefined> {
  const ofBase = await findSuite(repoPath, base, suite).catch(asSuiteProblem);
  if (ofBase && !hasCode(ofBase, 'unknown_suite')) return ofBase;
  // A base with several suites and no default is waiting for a name, not for a change to supply one.
  if (ofBase && suite === undefined) return ofBase;
  const ofChange = await findSuite(repoPath, commit, suite).catch(asSuiteProblem);
  return !ofChange || ofChange instanceof Error ? (ofBase ?? ofChange) : asUntrusted(ofChange);
}

function weakened(found: Weakening[]): Risk[] {
  if (found.length === 0) return [];
  const sentences = found.map(
    ({ what, paths }, index) =>
      `${index ? 'It' : 'The change'} ${what}${paths.length > 0 ? ': ' : ''}${firstFew(paths)}.`,
  );
  return [{ kind: 'checks_weakened', detail: sentences.join(' ') }];
}
