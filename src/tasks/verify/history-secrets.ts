import type { Evidence } from '../../../ledger/evidence.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { firstFew } from '../../checks/first-few.ts';
import { changeOf } from '../../core/rounds.ts';
import { scanCommits, scanDiff } from '../../system/secret-scan.ts';

/** A push sends every commit, so a secret that a later commit took out again still leaves the machine. */
export async function withHistorySecrets(evidence: Evidence, task: TaskRecord, signal: AbortSignal) {
  const { repoPath, unpushedTip: tip } = task;
  const { base } = changeOf(task);
  const kind = 'secret_in_patch' as const;
  if (!tip || evidence.risks.some((risk) => risk.kind === kind)) return evidence;
  const suspects = await scanCommits(repoPath, [tip, '--not', base, '--remotes'], signal);
  for (const commit of new Set(suspects.findings.flatMap(({ commit }) => commit ?? []))) {
    // Unlike the scan of the history, this one passes over a secret that the base holds too.
    const { findings } = await scanDiff(repoPath, base, commit, signal);
    if (findings.length === 0) continue;
    const places = firstFew(findings.map(({ path, line, type }) => `${path}:${line} (${type})`));
    const problem = `The commit ${commit.slice(0, 12)}, which a push would send, holds a likely secret: ${places}`;
    const detail = `${problem}. Taking it out in a later commit is not enough: squash or amend that one.`;
    return { ...evidence, risks: [...evidence.risks, { kind, detail }] };
  }
  return evidence;
}
