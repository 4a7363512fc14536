import type { Change } from '../../../ledger/attempt.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { required } from '../../base/errors.ts';
import { listPaths } from '../../base/text.ts';
import { resultOf, withRebased } from '../../core/rounds.ts';
import { hasPassed, riskKindsOf } from '../../core/standing.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { storeChange } from '../change.ts';
import { branchTip, replay } from '../rebase.ts';
import { heldByConflict, type Outcome, save, type TaskStep } from '../step.ts';
import { examine } from '../steps/check.ts';
import { landingCommit } from './commit.ts';
import { moveBranch, settle } from './merge.ts';
import { openPullRequest, pullRequestBase } from './pull-request.ts';

/** The only way onto a branch. It repeats for as long as the branch keeps moving. */
export const landStep: TaskStep = async (claim, task) => {
  const landing = required(task.landing, 'landing');
  const change = required(resultOf(task).change, 'change');
  const isPullRequest = landing.mode === 'pr';
  if (landing.commit && isPullRequest) return openPullRequest(claim, task, landing.commit);
  if (landing.commit) {
    const outcome = await settle(task, { commit: landing.commit, parent: required(landing.parent, 'landing parent') });
    if (outcome) return outcome;
  }

  const tip = await branchTip(task);
  const onto = isPullRequest ? await pullRequestBase(claim, task, tip) : tip;
  if (onto !== change.base) return rebaseAndCheck(claim, task, change, onto);
  const isAccepted = riskKindsOf(task).every((kind) => landing.acceptedRisks.includes(kind));
  if (!hasPassed(task) || !isAccepted) return { task: { ...task, landing: undefined }, event: { type: 'stood_down' } };

  // A commit that an earlier supervisor recorded is reused, since its update of the branch may still be under way.
  const commit = (landing.parent === onto && landing.commit) || (await landingCommit(task));
  const committed = await save(claim, { ...task, landing: { ...landing, commit, parent: onto } });
  return isPullRequest ? openPullRequest(claim, committed, commit) : moveBranch(committed, { commit, parent: onto });
};

/** The tree that lands has to be a tree that passed. */
async function rebaseAndCheck(claim: Claim, task: TaskRecord, change: Change, onto: string): Promise<Outcome> {
  const { branch, landing } = task;
  const { tree, conflicts } = await replay(claim.runtime, task, change, onto);
  if (conflicts.length > 0)
    return heldByConflict(task, `The change conflicts with ${branch} in ${listPaths(conflicts)}.`);
  const moved = await storeChange(claim.runtime, task, onto, tree);
  const rebased = withRebased(task, moved);
  if (moved.files === 0) {
    const detail = `${branch} already holds this change.`;
    return { task: { ...rebased, landing: undefined }, event: { type: 'held', reason: 'no_changes', detail } };
  }
  const checked = await examine(claim, rebased);
  return { task: { ...checked, landing: landing && { ...landing, commit: undefined, parent: undefined } } };
}
