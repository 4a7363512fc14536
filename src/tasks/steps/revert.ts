import type { TaskRecord } from '../../../ledger/task.ts';
import { resultOf, roundOf, withChange } from '../../core/rounds.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { treeOf } from '../../system/git-queries.ts';
import { storeChange } from '../change.ts';

/**
 * Gives a task that undoes another its first change: from the landed commit back to its parent's tree. Catching up then
 * brings that onto the branch, and finds the conflicts, as it does for any change.
 */
export async function withRevert(claim: Claim, task: TaskRecord): Promise<TaskRecord> {
  const { undoes, repoPath, request } = task;
  if (!undoes || resultOf(task).change) return task;
  await claim.update('task', undoes.id, () => ({ undoneBy: task.id }));
  const before = await treeOf(repoPath, `${undoes.commit}~`);
  const change = await storeChange(claim.runtime, task, undoes.commit, before);
  const step = roundOf(task).message ? 'WORKING' : 'CHECKING';
  return { ...withChange(task, change), request: { ...request, step, catchUp: true } };
}
