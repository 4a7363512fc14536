import type { Change, TaskRecord } from '../../../ledger/task.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { storeChange } from '../change.ts';
import { recorded, type Step, save, type TaskPatch } from '../machine.ts';
import { branchTip, listPaths, replay } from '../rebase.ts';
import { hasPassed, risksOf, standing } from '../standing.ts';
import { examine } from '../steps/check.ts';
import { landingCommit } from './commit.ts';
import { conflict, moveBranch, settle } from './merge.ts';
import { openPullRequest, pullRequestBase } from './pull-request.ts';

/** The only way onto a branch. Returning no status repeats the step, which is what a branch that moves calls for. */
export const landStep: Step = async (claim, task) => {
  const landing = recorded(task.landing, 'landing');
  const change = recorded(task.change, 'change');
  const isPullRequest = landing.mode === 'pr';
  if (landing.commit && isPullRequest) return openPullRequest(claim, task, landing.commit);
  if (landing.commit) {
    const outcome = await settle(task, { commit: landing.commit, parent: recorded(landing.parent, 'landing parent') });
    if (outcome) return outcome;
  }

  const tip = await branchTip(task);
  const onto = isPullRequest ? await pullRequestBase(claim, task, tip) : tip;
  if (onto !== change.base) return rebaseAndCheck(claim, task, change, onto);
  const isAccepted = risksOf(task).every(({ kind }) => landing.acceptedRisks.includes(kind));
  if (!hasPassed(task) || !isAccepted) return { ...standing(task), landing: undefined };

  // A commit that an earlier supervisor recorded is reused, since its update of the branch may still be under way.
  const commit = (landing.parent === onto && landing.commit) || (await landingCommit(task));
  const committed = await save(claim, { landing: { ...landing, commit, parent: onto } });
  return isPullRequest ? openPullRequest(claim, committed, commit) : moveBranch(committed, { commit, parent: onto });
};

/** Back to where it stood. A recorded commit stays, so that the next try first asks git whether it landed. */
export function notLanded(task: TaskRecord, problem: string): TaskPatch {
  return { ...standing(task), landing: task.landing && { ...task.landing, problem } };
}

/** The tree that lands has to be a tree that passed. The review stands, since the patch is the same. */
async function rebaseAndCheck(claim: Claim, task: TaskRecord, change: Change, onto: string): Promise<TaskPatch> {
  const { tree, conflicts } = await replay(claim.runtime, task, change, onto);
  if (conflicts.length > 0) return conflict(`The change conflicts with ${task.branch} in ${listPaths(conflicts)}.`);
  const rebased = await storeChange(claim.runtime, task, onto, tree);
  if (rebased.files === 0) {
    const detail = `${task.branch} already holds this change.`;
    return { status: 'NEEDS_REVIEW', reason: 'no_changes', detail, change: rebased, base: onto, landing: undefined };
  }
  const landing = task.landing && { ...task.landing, commit: undefined, parent: undefined };
  return { ...(await examine(claim, task, rebased)), change: rebased, base: onto, landing };
}
