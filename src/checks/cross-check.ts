import type { Runtime } from '../system/runtime.ts';
import { failed, passed, resultsOf, settled } from './judgement/tries.ts';
import { openResults } from './memory/results.ts';
import { type SurveyedFile, surveyChange } from './reading/survey.ts';
import { testSide } from './reading/variants.ts';
import { hasList, testId } from './reports/test-list.ts';
import type { Target } from './running/run-suite.ts';
import { findSuite } from './suites/suite.ts';
import { commitEdits, type Edit } from './trees/changed-files.ts';
import { observe } from './trials/observe.ts';

interface CrossCheck {
  repoPath: string;
  suite?: string;
  /** Two changes for the same goal, each of which has passed. */
  code: Target & { base: string };
  tests: Target & { base: string };
  jobId: string;
  attempt: string;
  signal?: AbortSignal;
}

/** How the code of one change fares with the tests of another. `unknown` when they could not be run on it. */
export async function crossCheck(runtime: Runtime, request: CrossCheck): Promise<'passed' | 'failed' | 'unknown'> {
  const { repoPath, code, tests, jobId, attempt, signal } = request;
  const suite = await findSuite(repoPath, code.base, request.suite);
  // The tests of a later base would fail the code for what it has not caught up with.
  if (!suite || code.base !== tests.base) return 'unknown';
  const checking = { runtime, repoPath, suite, jobId, attempt, signal };
  const trial = { ...checking, results: await openResults(checking), isAgain: false, isBatch: false };
  const { files } = await surveyChange(repoPath, code.commit, tests.commit, suite);
  const seen = await observe(trial, await commitEdits(repoPath, code.commit, files.flatMap(lent)), 'other-tests');
  const { run, list } = settled(seen);
  if (run.outcome === 'passed') return 'passed';
  if (run.outcome !== 'checks_failed') return 'unknown';
  if (!hasList(list)) return 'failed';
  // A file that does not load, or a linter, says that the two are built differently, and not that either is wrong.
  const atHome = new Set(
    resultsOf(await observe(trial, tests, 'check'))
      .filter(passed)
      .map(testId),
  );
  const results = resultsOf(seen);
  if (results.some((test) => failed(test) && atHome.has(testId(test)))) return 'failed';
  return list.gaps.length === 0 && !results.some(failed) ? 'passed' : 'unknown';
}

/** The other's tests, and those of its files that the code lacks: a test of a helper of its own must not count. */
function lent(file: SurveyedFile): Edit[] {
  const { path, role, before, after } = file;
  if (role === 'test' || role === 'source') return before ? testSide(file) : [{ path, to: after }];
  return after && (role === 'fixture' || !before) ? [{ path, to: after }] : [];
}
