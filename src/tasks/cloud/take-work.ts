import type { Change } from '../../../ledger/attempt.ts';
import { now } from '../../../ledger/common.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { required, TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { attemptOf, withChange } from '../../core/rounds.ts';
import { withCloudTurn } from '../../core/turns.ts';
import type { CloudPatch, CloudState } from '../../providers/cloud-contract.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { mergeBase, treeOf } from '../../system/git-queries.ts';
import { applyPatch } from '../apply-patch.ts';
import { storeIfNew } from '../change.ts';
import { fetchBranch, fetchCommit, remoteOf } from '../remote.ts';

/** Stores the session's work as a change. Undefined when there is none, or the task already holds it. */
export async function takeWork(
  claim: Claim,
  task: TaskRecord,
  { patch, branch }: CloudState,
): Promise<Change | undefined> {
  const work = patch ? await patched(claim, task, patch) : branch && (await pushed(claim, task, branch));
  return work ? storeIfNew(claim.runtime, task, work.base, work.tree) : undefined;
}

/** The task with whatever can be had of a turn that did not finish, and with what the turn cost. */
export async function withUnfinishedWork(claim: Claim, task: TaskRecord, state: CloudState): Promise<TaskRecord> {
  // A conflict counts as resolved only when a finished turn changes what the task holds.
  const change = attemptOf(task).conflicts ? undefined : await takeWork(claim, task, state).catch(() => undefined);
  claim.signal.throwIfAborted();
  return withUsage(withChange(task, change), state);
}

/** Each turn is counted once: in the write that ends it, after which only a new cursor is asked about. */
export function withUsage(task: TaskRecord, { usage }: CloudState): TaskRecord {
  return withCloudTurn(task, usage, now());
}

/** A patch applies at its own base. */
async function patched({ signal }: Claim, task: TaskRecord, patch: CloudPatch) {
  const { repoPath } = task;
  const wanted = patch.baseCommit ?? required(task.base, 'base');
  const base = await fetchCommit(repoPath, await remoteOf(repoPath, task.branch ?? ''), wanted, signal);
  if (!base) {
    const problem = `The session's patch is based on ${clip(wanted, 64)}, which ${repoPath} does not have`;
    throw new TriangleError('base_missing', `${problem}. Fetch that commit, then verify the session's patch.`);
  }
  return { base, tree: await applyPatch(repoPath, base, Buffer.from(patch.diff)) };
}

/** The branch's tip is read once, so a later push changes nothing. What it has merged from the task's branch is no part of the change. */
async function pushed({ signal }: Claim, task: TaskRecord, branch: string) {
  const { repoPath } = task;
  const remote = await remoteOf(repoPath, task.branch ?? '');
  if (!remote)
    throw new TriangleError('push_needed', `The work is on ${branch}, and ${repoPath} has no remote. Add it.`);
  const tip = await fetchBranch(repoPath, { ...remote, branch }, signal);
  if (!tip) return undefined;
  const upstream = await fetchBranch(repoPath, remote, signal);
  const known = [required(task.base, 'base'), ...(upstream ? [upstream] : [])];
  const base = await mergeBase(repoPath, tip, known);
  if (!base) throw new TriangleError('base_missing', `${branch} shares no history with ${task.branch}. Look at it.`);
  return { base, tree: await treeOf(repoPath, tip) };
}
