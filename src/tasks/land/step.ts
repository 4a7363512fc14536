import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../../../ledger/attempt.ts';
import type { Landing, TaskRecord } from '../../../ledger/task.ts';
import { required } from '../../base/errors.ts';
import { listPaths } from '../../base/text.ts';
import { withLanding } from '../../core/landing.ts';
import { changeOf, resultOf, withAttempt, withRebased, withResult } from '../../core/rounds.ts';
import { hasPassed, riskKindsOf } from '../../core/standing.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { storeChange } from '../change.ts';
import { asFollowUp } from '../pull-request/follow-up.ts';
import { openPullRequest, pullRequestBase } from '../pull-request/open.ts';
import { branchTip, replay } from '../rebase.ts';
import { held, type Outcome, save, type TaskStep } from '../step.ts';
import { examine } from '../steps/check.ts';
import { companionsOf, finishBatch, landTogether } from './batch.ts';
import { landingCommit } from './commit.ts';
import { type Draft, draftCommit, reachesOutside } from './draft.ts';
import { moveBranch, settle } from './move-branch.ts';

/** The only way onto a branch. It repeats until the tree that would land is one that has passed. */
export const landStep: TaskStep = async (claim, task) => {
  const landing = required(task.landing, 'landing');
  if (landing.batch) return finishBatch(claim, task);
  if (landing.commit && landing.mode === 'pr') return openPullRequest(claim, task, landing.commit);
  if (landing.commit) {
    const outcome = await settle(task, { commit: landing.commit, parent: required(landing.parent, 'landing parent') });
    if (outcome) return outcome;
  }
  const companions = await companionsOf(claim, task);
  return companions.length > 0 ? landTogether(claim, task, companions) : landAlone(claim, task, landing);
};

async function landAlone(claim: Claim, task: TaskRecord, landing: Landing): Promise<Outcome> {
  const change = changeOf(task);
  const isPullRequest = landing.mode === 'pr';
  const { pullRequest } = task;
  const base = await baseToLandOn(claim, task, change, isPullRequest);
  if (base !== change.base) return rebaseAndCheck(claim, task, change, base);
  const parent = pullRequest?.head ?? base;
  const isAccepted = riskKindsOf(task).every((kind) => landing.acceptedRisks.includes(kind));
  if (!hasPassed(task) || !isAccepted) return { task, event: { type: 'bounced' } };

  // A commit that an earlier supervisor recorded is reused, since its update of the branch may still be under way.
  let commit = landing.parent === parent ? landing.commit : undefined;
  if (pullRequest?.tree === change.tree) commit = parent;
  if (!commit) {
    const { tree } = change;
    const worded = pullRequest ? asFollowUp(task) : task;
    const draft =
      landing.draft?.tree === tree ? landing.draft : await draftCommit(claim, worded, { tip: base, parent, tree });
    if ('refusal' in draft) {
      const { refusal: detail, isForUser, refused } = draft;
      if (isForUser) return held(task, 'hook_refused', detail);
      return { task: withAttempt(task, { refused }), event: { type: 'bounced', reason: 'hook_refused', detail } };
    }
    if (draft.tree !== tree) return checkRewrite(claim, task, change, draft);
    commit = await landingCommit(task, draft, { parent, checkedTree: tree });
  }
  const committed = await save(claim, withLanding(task, { commit, parent }));
  return isPullRequest ? openPullRequest(claim, committed, commit) : moveBranch(claim, committed, { commit, parent });
}

async function baseToLandOn(claim: Claim, task: TaskRecord, change: Change, isPullRequest: boolean): Promise<string> {
  // What has been published is added to, and never rebased.
  if (task.pullRequest) return change.base;
  const tip = await branchTip(task);
  return isPullRequest ? pullRequestBase(claim, task, tip) : tip;
}

async function rebaseAndCheck(claim: Claim, task: TaskRecord, change: Change, onto: string): Promise<Outcome> {
  const { tree, conflicts } = await replay(claim, task, change.commit, onto);
  if (conflicts.length === 0) return checkInstead(claim, task, onto, tree);
  const detail = `The change conflicts with ${task.branch} in ${listPaths(conflicts)}.`;
  return { task, event: { type: 'bounced', reason: 'conflict', detail } };
}

/** Checks what the hooks made of the change. A verdict or a consent does not extend to what they have added. */
async function checkRewrite(claim: Claim, task: TaskRecord, { base, tree }: Change, draft: Draft): Promise<Outcome> {
  const isWider = await reachesOutside(task.repoPath, base, tree, draft);
  const reviewed = isWider ? withResult(task, { review: undefined }) : task;
  // The draft is kept, or a hook that rewrites something each time would be run for ever.
  const outcome = await checkInstead(claim, withLanding(reviewed, { draft }), base, draft.tree);
  const hasSameRisks = isDeepStrictEqual(risksAsText(task), risksAsText(outcome.task));
  return hasSameRisks ? outcome : { ...outcome, task: withLanding(outcome.task, { acceptedRisks: [] }) };
}

function risksAsText(task: TaskRecord): string[] {
  return (resultOf(task).evidence?.risks ?? []).map(({ kind, detail }) => `${kind}: ${detail}`);
}

/** Makes `tree` the task's change, and checks it. */
async function checkInstead(claim: Claim, task: TaskRecord, base: string, tree: string): Promise<Outcome> {
  const moved = await storeChange(claim.runtime, task, base, tree);
  const rebased = withRebased(task, moved);
  if (moved.files === 0) return held(rebased, 'no_changes', `${task.branch} already holds this change.`);
  const checked = await examine(claim, rebased);
  return { task: withLanding(checked, { commit: undefined, parent: undefined }) };
}
