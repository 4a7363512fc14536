import type { SuiteRun } from '../../ledger/evidence.ts';
import { uniqueName } from '../base/files.ts';
import type { Runtime } from '../system/runtime.ts';
import { runSuite, targetOf, withoutSuite } from './running/run-suite.ts';
import { asSuiteProblem, findSuite } from './suites/suite.ts';

interface CommitCheck {
  repoPath: string;
  commit: string;
  suite?: string;
  jobId: string;
  /** A repeated call with the same one gets the finished run. Without it, the suite always runs. */
  attempt?: string;
  signal?: AbortSignal;
}

/** Runs a commit's own suite on a clean checkout of it. */
export async function checkCommit(runtime: Runtime, request: CommitCheck): Promise<SuiteRun> {
  const { repoPath, commit, jobId, attempt = uniqueName(), signal } = request;
  const [target, suite] = await Promise.all([
    targetOf(repoPath, commit),
    findSuite(repoPath, commit, request.suite).catch(asSuiteProblem),
  ]);
  if (!suite || suite instanceof Error) return withoutSuite(target.tree, suite);
  return (await runSuite({ runtime, repoPath, suite, jobId, attempt, signal }, target, 'check')).run;
}
