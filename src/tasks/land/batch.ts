import { getTasks, type Patch } from '../../../ledger/store.ts';
import type { Landing, TaskRecord } from '../../../ledger/task.ts';
import { required } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { jobFolder } from '../../base/home.ts';
import { mayJoinBatch, queueOf, withLanding } from '../../core/landing.ts';
import { changeOf } from '../../core/rounds.ts';
import { transition } from '../../core/transition.ts';
import { missingKeys } from '../../scheduler/queue.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { isAncestor } from '../../system/git.ts';
import { uncommittedIn } from '../../system/git-queries.ts';
import { changedPaths } from '../change.ts';
import { branchTip } from '../rebase.ts';
import { type Outcome, save } from '../step.ts';
import { findCheckouts } from './checkout/find.ts';
import { landingCommit } from './commit.ts';
import { landed, moveBranch, settle } from './move-branch.ts';
import { type Layer, passingStack, unlessGitFails } from './stack.ts';

// The supervisor whose turn it is in the lane leads: it lands its own task and all that wait behind it. Whatever gives
// trouble is set aside to land alone, under its own supervisor, which finds the cause and records it.

const NO_COMMIT = { commit: undefined, parent: undefined, batch: undefined };
const ALONE = { ...NO_COMMIT, isAlone: true };

/** The tasks that wait to land on the same branch, and that the same run of the suite can answer for. */
export async function companionsOf({ runtime }: Claim, leader: TaskRecord): Promise<TaskRecord[]> {
  if (!mayJoinBatch(leader)) return [];
  const tasks = (await runtime.store.running('task')).filter((record) => record.kind === 'task').filter(mayJoinBatch);
  return tasks.filter(
    (task) =>
      !task.supervision?.owner &&
      task.supervision?.lane === leader.supervision?.lane &&
      task.repoPath === leader.repoPath &&
      task.branch === leader.branch &&
      task.suite === leader.suite &&
      missingKeys(task, runtime.env).length === 0,
  );
}

export async function landTogether(claim: Claim, leader: TaskRecord, companions: TaskRecord[]): Promise<Outcome> {
  const tip = await branchTip(leader);
  const all = [leader, ...companions];
  for (const task of companions) await claim.runtime.team?.fetchWork(task).catch(() => {});
  const hindered = await hinderedByEdits(leader, all);
  await amend(claim, hindered, ALONE);
  const free = all.filter((task) => !hindered.includes(task));
  if (!free.includes(leader)) return { task: withLanding(leader, ALONE) };
  const { stack, leftOut } = await passingStack(claim, tip, free);
  await amend(claim, leftOut, ALONE);
  if (stack.length === 0) return { task: withLanding(leader, ALONE) };

  const [own, ...others] = await landingsOf(stack, tip);
  const leading = withLanding(leader, required(own, 'leader').landing);
  await claim.runtime.team?.shareWork(leading);
  for (const { task, landing } of others) await amend(claim, [task], landing);
  // Last, so that a leader which has the batch on record knows that no member can be cancelled any more.
  const recorded = await save(claim, leading);
  return finishBatch(claim, recorded, { isResumed: false });
}

/** Moves the branch to a batch that is on record, unless it has moved already, and ends the landing of every member. */
export async function finishBatch(claim: Claim, leader: TaskRecord, { isResumed = true } = {}): Promise<Outcome> {
  const { parent, batch } = required(leader.landing, 'landing');
  const { top, ids } = required(batch, 'batch');
  const move = { parent: required(parent, 'landing parent'), commit: top };
  const members = (await getTasks(claim.runtime.store, ids)).filter(
    ({ status, landing }) => status === 'LANDING' && landing?.batch?.top === top,
  );

  let outcome = isResumed ? await settle(leader, move) : undefined;
  const isCurrent = members.length === ids.length && (await branchTip(leader)) === move.parent;
  if (!outcome && isCurrent) outcome = await moveBranch(claim, leader, move);
  if (!(await isAncestor(leader.repoPath, top, await branchTip(leader)))) {
    // Either something is in the way, and each task has to find out whether it is concerned, or the batch is out of date.
    const undone = outcome?.event ? ALONE : NO_COMMIT;
    await amend(claim, members, undone);
    return { task: withLanding(leader, undone) };
  }
  // After an interruption, a later commit may have undone some of them.
  const isIntact = outcome?.event?.type !== 'held';
  for (const member of members.filter(({ id }) => id !== leader.id)) {
    const { task, event } = isIntact ? { task: member, event: landed(member) } : await settleAlone(member);
    // A task that was asked to land before its last supervisor had tidied up needs one more.
    const isTidy = !(await exists(jobFolder(claim.runtime.paths.worktrees, member.id)));
    const ended = transition(task, required(event, 'ending'));
    await updateMember(claim, member, () => ({ ...ended, ...(isTidy && { supervision: undefined }) }));
  }
  return isIntact ? { task: outcome?.task ?? leader, event: landed(leader) } : settleAlone(leader);
}

async function settleAlone(task: TaskRecord): Promise<Outcome> {
  const commit = required(task.landing?.commit, 'commit');
  return required(await settle(task, { parent: `${commit}^`, commit }), 'outcome');
}

/** Those that change a file which the user has edited. This only spares the others a check: the landing itself decides. */
async function hinderedByEdits(leader: TaskRecord, tasks: TaskRecord[]): Promise<TaskRecord[]> {
  const { checkouts, busy } = await findCheckouts(leader);
  if (busy) return tasks;
  const edited = new Set<string>();
  for (const checkout of checkouts) {
    for (const { path } of await uncommittedIn(checkout, 'all')) edited.add(path);
  }
  const hindered: TaskRecord[] = [];
  for (const task of edited.size > 0 ? tasks : []) {
    const { base, commit } = changeOf(task);
    const changed = await unlessGitFails(changedPaths(task.repoPath, base, commit));
    if (!changed || changed.some((path) => edited.has(path))) hindered.push(task);
  }
  return hindered;
}

/** Makes the commits that land, one on the other, and returns what each task has to record before the branch moves. */
async function landingsOf(stack: Layer[], tip: string) {
  const checkedTree = required(stack.at(-1), 'layer').tree;
  const commits: string[] = [];
  for (const layer of stack)
    commits.push(await landingCommit(layer.task, layer, { parent: commits.at(-1) ?? tip, checkedTree }));
  const batch = { ids: stack.map(({ task }) => task.id), top: required(commits.at(-1), 'commit'), tree: checkedTree };
  return stack.map(({ task }, index) => ({ task, landing: { commit: commits[index], parent: tip, batch } }));
}

async function amend(claim: Claim, members: TaskRecord[], fields: Partial<Landing>): Promise<void> {
  for (const member of members) {
    await updateMember(claim, member, (current) => {
      const task = withLanding(current, fields);
      return { landing: task.landing, supervision: task.supervision && { ...task.supervision, ...queueOf(task) } };
    });
  }
}

/** Does nothing to one that has been cancelled, asked for anew or put into another batch since it was `seen`, nor to the leader. */
async function updateMember(
  claim: Claim,
  seen: TaskRecord,
  decide: (task: TaskRecord) => Patch<TaskRecord>,
): Promise<void> {
  if (seen.id === claim.jobId) return;
  const isAsSeen = ({ status, request, landing }: TaskRecord) =>
    status === 'LANDING' && request.number === seen.request.number && landing?.commit === seen.landing?.commit;
  await claim.update('task', seen.id, (task) => (isAsSeen(task) ? decide(task) : undefined));
}
