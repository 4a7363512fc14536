import type { Change, TaskRecord } from '../../../ledger/task.ts';
import { checkChange } from '../../checks/check-change.ts';
import type { Claim } from '../../supervisor/supervise.ts';
import { changedPaths } from '../change.ts';
import { recorded, type Step } from '../machine.ts';
import { listPaths, stillConflicted } from '../rebase.ts';
import { hasPassed, repairOrRest } from '../standing.ts';

export const checkStep: Step = async (claim, task) => {
  const change = recorded(task.change, 'change');
  const unresolved = await stillConflicted(task.repoPath, change.commit, task.conflicts ?? []);
  if (unresolved.length > 0) {
    const detail = `Conflict markers remain in ${listPaths(unresolved)}.`;
    return { status: 'NEEDS_REVIEW', reason: 'conflict', detail };
  }
  const found = { ...(await examine(claim, task, change)), conflicts: undefined };
  const checked = { ...task, ...found };
  const needsReview = task.verifier && hasPassed(checked) && !task.review?.verdict;
  return { ...found, ...(needsReview ? { status: 'REVIEWING' } : repairOrRest(checked)) };
};

/** All that a machine can tell about a change. */
export async function examine({ runtime, signal }: Claim, task: TaskRecord, { base, commit, touchesModel }: Change) {
  const { id: jobId, repoPath, suite } = task;
  const attempt = String(task.attempt);
  const evidence = await checkChange(runtime, { repoPath, base, commit, suite, jobId, attempt, signal });
  if (!touchesModel) return { evidence, modelImpact: undefined };
  const { modelImpactOf } = await import('../../sysml/change-impact.ts');
  const paths = await changedPaths(repoPath, base, commit);
  return { evidence, modelImpact: await modelImpactOf(runtime, { repoPath, base, commit, paths }) };
}
