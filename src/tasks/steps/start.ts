import type { TaskRecord } from '../../../ledger/task.ts';
import { listPaths } from '../../base/text.ts';
import {
  attemptOf,
  resultOf,
  roundOf,
  withAttempt,
  withChange,
  withNewRound,
  withRebased,
  withRound,
} from '../../core/rounds.ts';
import { moveOwnRef } from '../../system/own-refs.ts';
import { storeChange } from '../change.ts';
import { branchTip, replay } from '../rebase.ts';
import { heldByConflict, type Outcome, type TaskStep } from '../step.ts';
import { withRevert } from './revert.ts';
import { closeWorkFolder } from './work-folder.ts';

/** Settles where the work starts from, and goes to the step that was asked for. */
export const startStep: TaskStep = async (claim, asked) => {
  const queued = await withRevert(claim, asked);
  const { change } = resultOf(queued);
  if (!queued.base) {
    const base = await branchTip(queued);
    if (!change) await moveOwnRef(queued.repoPath, queued.id, base);
    return started({ ...queued, base });
  }
  if (!queued.request.catchUp || !change) return started(queued);

  const tip = await branchTip(queued);
  if (tip === change.base) return started(queued);
  const task = await closeWorkFolder(claim, queued);
  const { worker, workspace } = attemptOf(task);
  // A folder that could not be closed holds work that a new checkout would destroy.
  if (workspace) return started(task);

  const { tree, conflicts } = await replay(claim.runtime, task, resultOf(task).change ?? change, tip);
  const hasConflicts = conflicts.length > 0;
  if (hasConflicts && task.request.checkOnly) {
    return heldByConflict(task, `The change conflicts with ${task.branch} in ${listPaths(conflicts)}.`);
  }
  if (hasConflicts && !worker) return started(task);
  const moved = await storeChange(claim.runtime, task, tip, tree);
  if (hasConflicts) return started(withChange(askingToResolve(task, tip, conflicts), moved));
  return started(task.request.step === 'CHECKING' ? withRebased(task, moved) : withChange(task, moved));
};

function started(task: TaskRecord): Outcome {
  return { task, event: { type: 'started' } };
}

/** The conflict goes to the worker: in the round that was about to start, or else in a new one. */
function askingToResolve(task: TaskRecord, tip: string, conflicts: string[]): TaskRecord {
  const { id, branch, request } = task;
  const resolve =
    `The branch ${branch} has moved to ${tip}, and your change conflicts with it in ${listPaths(conflicts)}. ` +
    'Bring your change onto that commit so that it keeps the intent of both sides, and leave no conflict marker. ' +
    'A binary or deleted file has no markers, so look at each one.';
  const unsent = roundOf(task).message;
  const message = {
    key: `${id}-conflict-${request.number}`,
    text: [resolve, unsent?.text].filter(Boolean).join('\n\n'),
  };
  const told = unsent ? withRound(task, { message }) : withNewRound(task, message);
  return { ...withAttempt(told, { conflicts: conflicts.slice(0, 100) }), request: { ...request, step: 'WORKING' } };
}
