import type { Evidence, Risk } from '../../ledger/evidence.ts';
import { hasCode, type TriangleError } from '../base/errors.ts';
import type { Runtime } from '../system/runtime.ts';
import { type SecretScan, scanDiff } from '../system/secret-scan.ts';
import { baseFails } from './base-run.ts';
import { runSuite, targetOf, withoutSuite } from './run-suite.ts';
import { asSuiteProblem, asUntrusted, findSuite, type Suite } from './suite.ts';

interface ChangeCheck {
  repoPath: string;
  base: string;
  commit: string;
  suite?: string;
  jobId: string;
  /** A repeated call with the same one repeats no finished run. A new one runs everything again. */
  attempt: string;
  signal?: AbortSignal;
}

/** Runs the base's suite on a change, and finds out whether a pass was earned. Throws only on abort or a fault. */
export async function checkChange(runtime: Runtime, request: ChangeCheck): Promise<Evidence> {
  const { repoPath, base, commit, jobId, attempt, signal } = request;
  const [target, suite, scan] = await Promise.all([
    targetOf(repoPath, commit),
    chooseSuite(request),
    scanDiff(repoPath, base, commit, signal),
  ]);
  const risks = secretRisks(scan);
  if (!suite || suite instanceof Error) return { ...withoutSuite(target.tree, suite), risks };

  const checking = { runtime, repoPath, suite, jobId, attempt, signal };
  const run = await runSuite(checking, target, 'check');
  if (suite.source === 'change') {
    const detail = 'The base has no such suite, so the change was checked only by the one that it brings. Read that.';
    return { ...run, risks: [{ kind: 'checks_weakened', detail }, ...risks] };
  }
  if (run.outcome === 'checks_failed') return { ...run, risks, baseAlreadyFailing: await baseFails(checking, base) };
  return { ...run, risks };
}

async function chooseSuite({ repoPath, base, commit, suite }: ChangeCheck): Promise<Suite | TriangleError | undefined> {
  const ofBase = await findSuite(repoPath, base, suite).catch(asSuiteProblem);
  if (ofBase && !hasCode(ofBase, 'unknown_suite')) return ofBase;
  // A base with several suites and no default is waiting for a name, not for a change to supply one.
  if (ofBase && suite === undefined) return ofBase;
  const ofChange = await findSuite(repoPath, commit, suite).catch(asSuiteProblem);
  return !ofChange || ofChange instanceof Error ? (ofBase ?? ofChange) : asUntrusted(ofChange);
}

function secretRisks({ findings, incomplete }: SecretScan): Risk[] {
  const places = findings.map(({ path, line, type }) => `${path}:${line} (${type})`);
  const detail =
    places.length > 0
      ? `The change adds a likely secret: ${places.slice(0, 5).join(', ')}. Take it out, and revoke it if it is real.`
      : incomplete && `The change could not be scanned for secrets to its end: ${incomplete}. Read it yourself.`;
  return detail ? [{ kind: 'secret_in_patch', detail }] : [];
}
