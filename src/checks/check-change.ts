import type { Evidence } from '../../ledger/evidence.ts';
import { hasCode, type TriangleError } from '../base/errors.ts';
import type { Runtime } from '../system/runtime.ts';
import { weakened } from './judgement/wording.ts';
import { keepAsLatest } from './memory/latest.ts';
import { openResults } from './memory/results.ts';
import { revertedBy } from './reading/reverted.ts';
import { surveyChange } from './reading/survey.ts';
import { type Target, targetOf, withoutSuite } from './running/run-suite.ts';
import { secretRisks } from './secrets/secret-risk.ts';
import { asSuiteProblem, asUntrusted, findSuite, type Suite } from './suites/suite.ts';
import { VERIFY_PATH } from './suites/verify-file.ts';
import { observe, observeOnce } from './trials/observe.ts';
import { weigh } from './trials/weigh.ts';

interface ChangeCheck extends Target {
  repoPath: string;
  base: string;
  suite?: string;
  jobId: string;
  /** The job that checked the change's first rounds, where that was another. */
  roundsOf?: string;
  /** A repeated call with the same one repeats no finished run. */
  attempt: string;
  /**
   * `again` when a person asked for another look, and `landing` when a change that passed was rebased. `batch` is for
   * several such changes together: a failure is not looked into, since it stops nobody and only splits the batch.
   */
  occasion?: 'again' | 'landing' | 'batch';
  /** It is only a part of the change, and so does not count as the repository's latest check. */
  isPartial?: boolean;
  mayChangeTests?: string[];
  /** The commits that the change is meant to take back, and their tests with them. */
  reverts?: string[];
  signal?: AbortSignal;
}

/** Runs the base's suite on a change, and finds out whether a pass was earned. Throws only on abort or a fault. */
export async function checkChange(runtime: Runtime, request: ChangeCheck): Promise<Evidence> {
  const { repoPath, base, commit, tree, jobId, attempt, occasion, mayChangeTests = [], signal } = request;
  const suite = await chooseSuite(request);
  const scan = () => secretRisks(request, suite instanceof Error ? undefined : suite);
  if (!suite || suite instanceof Error) return { ...withoutSuite(tree, suite), risks: await scan() };

  const checking = { runtime, repoPath, base, suite, jobId, roundsOf: request.roundsOf, attempt, signal };
  const trial = {
    ...checking,
    results: await openResults(checking),
    isAgain: occasion === 'again',
    isBatch: occasion === 'batch',
  };
  const running = (trial.isBatch ? observeOnce : observe)(trial, { commit, tree }, 'check');
  const reading = Promise.all([surveyChange(repoPath, base, commit, suite), scan(), targetOf(repoPath, base)]);
  // The diff is read while the suite runs. Neither is left going when the other throws.
  await Promise.allSettled([running, reading]);
  const [seen, [survey, secrets, from]] = await Promise.all([running, reading]);
  if (!request.isPartial) await keepAsLatest(checking, seen);
  if (suite.source === 'change') {
    const names = survey.files.flatMap(({ path, role }) => (role !== 'source' || path === VERIFY_PATH ? path : []));
    const risks = weakened([{ what: 'was checked only by a suite that it brings itself', names }]);
    return { ...seen.run, risks: [...risks, ...secrets] };
  }
  const isSettled = trial.isBatch ? seen.run.outcome !== 'passed' : seen.run.outcome === 'could_not_check';
  if (isSettled) return { ...seen.run, risks: secrets };
  const reverted = await revertedBy(repoPath, survey, request.reverts ?? [], suite);
  const allowed = {
    mayChangeTests: [...mayChangeTests, ...reverted.files],
    revertedTests: reverted.tests,
    revertedAdditions: reverted.added,
  };
  const change = { ...seen, suite, survey, ...allowed, isLanding: occasion === 'landing' || trial.isBatch };
  const evidence = await weigh(trial, from, { commit, tree }, change);
  // The quoted text of a test may be where the secret is.
  for (const finding of secrets.length > 0 ? (evidence.tests?.named ?? []) : []) finding.after = undefined;
  return { ...evidence, risks: [...evidence.risks, ...secrets] };
}

async function chooseSuite({ repoPath, base, commit, suite }: ChangeCheck): Promise<Suite | TriangleError | undefined> {
  const ofBase = await findSuite(repoPath, base, suite).catch(asSuiteProblem);
  if (ofBase && !hasCode(ofBase, 'unknown_suite')) return ofBase;
  // A base with several suites and no default is waiting for a name, not for a change to supply one.
  if (ofBase && suite === undefined) return ofBase;
  const ofChange = await findSuite(repoPath, commit, suite).catch(asSuiteProblem);
  return !ofChange || ofChange instanceof Error ? (ofBase ?? ofChange) : asUntrusted(ofChange);
}
