import type { TaskRecord } from '../../../ledger/task.ts';
import { explain, hasCode, messageOf } from '../../base/errors.ts';
import { listPaths } from '../../base/text.ts';
import type { TaskEvent } from '../../core/events.ts';
import { withWarnings } from '../../core/rounds.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { git, isAncestor } from '../../system/git.ts';
import { pushBranch, pushLargeFiles } from '../../workspaces/mirror.ts';
import { branchTip } from '../rebase.ts';
import { held, type Outcome } from '../step.ts';
import { differences, readable } from './checkout/entries.ts';
import { findCheckouts } from './checkout/find.ts';
import { type Update, updateCheckout } from './checkout/update.ts';

export interface BranchMove {
  parent: string;
  commit: string;
}

/**
 * The files, then the index, then the branch by compare-and-swap. In that order, a landing that is cut short looks
 * like uncommitted edits, and no commit of the user's can undo what the branch has. Losing the race repeats the step.
 */
export async function moveBranch(claim: Claim, task: TaskRecord, move: BranchMove): Promise<Outcome> {
  const { repoPath } = task;
  const { parent, commit } = move;
  const [{ checkouts, busy }, changes] = await Promise.all([
    findCheckouts(task),
    differences(repoPath, parent, commit),
  ]);
  if (busy) return held(task, 'conflict', busy);

  for (const checkout of checkouts) {
    const problem = await tryToFollow(task, checkout, { changes, commit });
    if (!problem) continue;
    const hasBegun = problem.hasBegun || checkout !== checkouts[0];
    return (hasBegun && (await settle(task, move))) || held(task, 'conflict', problem.detail);
  }
  try {
    await swapTip(claim, task, move);
    return { task, event: landed(task) };
  } catch (error) {
    const outcome = await settle(task, move);
    if (!outcome && (await branchTip(task)) === parent) throw error;
    return outcome ?? { task };
  }
}

/** A team's branch is the remote's. Its mirror has no checkout, so there the push is all of the landing. */
async function swapTip({ runtime, signal }: Claim, task: TaskRecord, move: BranchMove) {
  const { id, repoPath, remote, branch = '' } = task;
  const ref = `refs/heads/${branch}`;
  if (!remote) return git(repoPath, ['update-ref', '-m', `dev-triangle: land ${id}`, ref, move.commit, move.parent]);
  await pushLargeFiles(repoPath, 'origin', move.commit, signal);
  await runtime.team?.requireLease();
  return pushBranch(repoPath, branch, move, signal);
}

/**
 * After a landing that may have been cut short, makes the checkouts agree with the branch, whether or not that has
 * moved. Returns the outcome if it has.
 */
export async function settle(task: TaskRecord, { parent, commit }: BranchMove): Promise<Outcome | undefined> {
  const { repoPath, branch } = task;
  const tip = await branchTip(task);
  const hasMoved = await isAncestor(repoPath, commit, tip);
  const paths = new Set((await differences(repoPath, parent, commit)).map(({ path }) => path));
  const changes = (await differences(repoPath, hasMoved ? parent : commit, tip)).filter(({ path }) => paths.has(path));
  const kept: string[] = [];
  for (const checkout of (await findCheckouts(task)).checkouts) {
    const update = { changes, commit: tip, isPartial: true, distrustsIndex: !hasMoved };
    kept.push(...(await updateCheckout(task, checkout, update)));
  }
  if (!hasMoved) return undefined;

  for (const { path } of changes) paths.delete(path);
  if (paths.size > 0) {
    const undone = `a later commit undid it in ${listPaths([...paths].map(readable))}`;
    const detail = `It reached ${branch} as ${commit.slice(0, 12)}, but ${undone}. Land again to bring it back.`;
    return held(task, 'conflict', detail);
  }
  const warning = `The landing was interrupted. Compare what it left as it was with ${branch}: ${listPaths(kept)}.`;
  return { task: kept.length > 0 ? withWarnings(task, warning) : task, event: landed(task) };
}

/** Why a checkout did not follow, if it did not, and whether some of its files may have. */
async function tryToFollow(task: TaskRecord, checkout: string, update: Update) {
  try {
    const blocked = await updateCheckout(task, checkout, update);
    if (blocked.length === 0) return undefined;
    const problem = `Uncommitted edits in ${checkout} overlap the change: ${listPaths(blocked)}.`;
    return { detail: `${problem} Commit or stash them, or move away what git does not track.`, hasBegun: false };
  } catch (error) {
    // A full disk is no conflict: the supervisor waits for room, and repeats the step.
    if (hasCode(explain(error), 'disk_full')) throw error;
    const detail = `The checkout ${checkout} could not be updated: ${messageOf(error)}`;
    return { detail, hasBegun: !hasCode(error, 'git_failed', 'index_locked') };
  }
}

export function landed({ branch, landing }: TaskRecord): TaskEvent {
  return { type: 'landed', detail: `Landed on ${branch} as ${landing?.commit?.slice(0, 12)}.` };
}
