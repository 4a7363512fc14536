import type { Change } from '../../../ledger/attempt.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { listPaths } from '../../base/text.ts';
import { isContested, keyOf } from '../../core/attempts.ts';
import { hasJustTakenOver } from '../../core/fallback.ts';
import {
  attemptOf,
  changeOf,
  resultOf,
  roundOf,
  withAttempt,
  withChange,
  withNewRound,
  withRebased,
  withRound,
} from '../../core/rounds.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { moveOwnRef } from '../../system/own-refs.ts';
import { withEditsByHand } from '../by-hand/take-in.ts';
import { restoreChange, storeChange } from '../change.ts';
import { headBranchOf, onNewHead, remoteHead } from '../pull-request/head.ts';
import { branchTip, replay } from '../rebase.ts';
import { held, type Outcome, save, type TaskStep } from '../step.ts';
import { startContenders } from './contest/contenders.ts';
import { withRevert } from './revert.ts';
import { closeWorkFolder } from './work-folder.ts';

/** Settles where the work starts from, and goes to the step that was asked for. */
export const startStep: TaskStep = async (claim, asked) => {
  if (isContested(asked)) {
    const task = asked.base ? asked : await save(claim, await withBase(asked));
    await startContenders(claim, task);
    return started(task);
  }
  const taken = hasJustTakenOver(asked) ? await takeOver(claim, asked) : asked;
  const { task: queued, conflict } = await withEditsByHand(claim, await withRevert(claim, taken));
  if (conflict) return held(queued, 'conflict', conflict);
  const { change } = resultOf(queued);
  if (queued.request.checkOnly && attemptOf(queued).opened && !change?.files) {
    return held(queued, 'no_changes', 'The opened folder changes nothing.');
  }
  if (!queued.base) return started(await withBase(queued));
  return queued.request.catchUp && change ? startFromTip(claim, queued, change) : started(queued);
};

/** Moves the change onto the tip of its branch, or of its pull request. A worker is asked to resolve a conflict. */
async function startFromTip(claim: Claim, queued: TaskRecord, change: Change): Promise<Outcome> {
  const { pullRequest } = queued;
  // Where a pull request's branch is gone, the work goes on from what it was, and the push says what is wrong.
  const tip = pullRequest ? ((await remoteHead(claim, queued)) ?? pullRequest.head) : await branchTip(queued);
  if (tip === (pullRequest?.head ?? change.base)) return started(queued);
  const task = await closeWorkFolder(claim, queued);
  const { worker, workspace } = attemptOf(task);
  // A folder that could not be closed holds work that a new checkout would destroy.
  if (workspace) return started(task);

  const { base, tree, conflicts, followed } = pullRequest
    ? await onNewHead(claim, task, pullRequest, tip)
    : { ...(await replay(claim, task, changeOf(task).commit, tip)), base: tip, followed: undefined };
  const hasConflicts = conflicts.length > 0;
  const branch = pullRequest ? headBranchOf(task) : task.branch;
  const clash = `The change conflicts with ${branch} in ${listPaths(conflicts)}.`;
  // Without a worker, a change is judged where it is, and meets the conflict when it lands.
  const isForPerson = task.request.checkOnly || !worker;
  if (hasConflicts && isForPerson && !followed)
    return task.request.checkOnly ? held(task, 'conflict', clash) : started(task);

  const moved = await storeChange(claim.runtime, task, base, tree);
  const next = { ...task, pullRequest: followed };
  if (hasConflicts && isForPerson) return held(withAttempt(withChange(next, moved), { conflicts }), 'conflict', clash);
  if (hasConflicts) return started(withChange(askingToResolve(next, { branch, tip }, conflicts), moved));
  // No review has seen what others pushed to a pull request.
  return started(task.request.step === 'CHECKING' && !followed ? withRebased(task, moved) : withChange(next, moved));
}

async function withBase(task: TaskRecord): Promise<TaskRecord> {
  const base = await branchTip(task);
  if (!resultOf(task).change) await moveOwnRef(task.repoPath, keyOf(task), base);
  return { ...task, base };
}

/** The next worker gets the kept work under a ref of its own, and nothing else that the last one left in its folder. */
async function takeOver(claim: Claim, task: TaskRecord): Promise<TaskRecord> {
  await restoreChange(claim.runtime, task);
  return closeWorkFolder(claim, task);
}

function started(task: TaskRecord): Outcome {
  return { task, event: { type: 'started' } };
}

/** The conflict goes to the worker: in the round that was about to start, or else in a new one. */
function askingToResolve(
  task: TaskRecord,
  { branch, tip }: { branch?: string; tip: string },
  conflicts: string[],
): TaskRecord {
  const { id, request } = task;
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
