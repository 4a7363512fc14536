import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { awaitsReport } from '../../../ledger/handoff.ts';
import { isOver, type TaskRecord } from '../../../ledger/task.ts';
import { ifExists } from '../../base/files.ts';
import { jobFolder } from '../../base/home.ts';
import { isContested, viewOf } from '../../core/attempts.ts';
import { hasJustTakenOver } from '../../core/fallback.ts';
import { isAsking } from '../../core/retry.ts';
import { attemptOf, roundOf, withWarnings } from '../../core/rounds.ts';
import { closeHandoff } from '../../handoffs/driver.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { removeWorkspace, stateOf } from '../../workspaces/workspace.ts';
import { leftEditsWarning } from '../by-hand/edits.ts';
import { checkoutOf, restoreChange } from '../change.ts';
import { cancelInCloud, cloudWorkerOf, dismissInCloud } from '../cloud/stop.ts';
import { save } from '../step.ts';
import { stopContenders } from './contest/contenders.ts';
import { closeWorkFolder } from './work-folder.ts';

/** A task at rest holds no process, no open handoff and no workspace, unless that has work which is not yet safe. */
export async function tidyUp(claim: Claim, before: TaskRecord): Promise<void> {
  const task = isContested(before) && isOver(before.status) ? await stopContenders(claim, before) : before;
  const { store, paths } = claim.runtime;
  const lastId = roundOf(task).handoffIds.at(-1);
  const last = lastId && (await store.get(lastId));
  if (last && last.kind === 'handoff' && (awaitsReport(last) || !last.lastRun?.finishedAt)) {
    await closeHandoff(claim, last.id, { status: 'CANCELLED' });
  }
  const hasLeft = task.status === 'LANDED' || task.status === 'PR_OPENED';
  const isSettled = hasLeft || task.status === 'CANCELLED';
  const closed = await closeWorkFolder(claim, isSettled ? await dismissLosers(claim, task) : task);
  const { workspace, opened, jobId } = attemptOf(closed);
  const parent = jobFolder(paths.worktrees, task.id);
  // A person may be at work in the folder that they opened, so only gc removes that.
  const folders = [checkoutOf(paths, task.id, 'work'), ...(opened ? [checkoutOf(paths, task.id, 'open')] : [])];
  const spared = folders.flatMap((folder) => [folder, stateOf({ folder })]);
  for (const name of (await ifExists(readdir(parent))) ?? []) {
    if (!spared.includes(join(parent, name))) await removeWorkspace(join(parent, name));
  }
  if (!workspace && !opened) await rm(parent, { recursive: true, force: true });
  if (!workspace && jobId) await rm(jobFolder(paths.worktrees, jobId), { recursive: true, force: true });
  const leftBehind = hasLeft && (await leftEditsWarning(claim.runtime, closed));
  if (leftBehind) await save(claim, withWarnings(closed, leftBehind));
  if (task.status === 'CANCELLED' && !isContested(task)) await stopCloudSession(claim, closed);
  if (mayHaveStrayRebase(closed) || hasJustTakenOver(closed)) await restoreChange(claim.runtime, closed);
}

/**
 * A task that lands alone stores its rebased change before the record has it. If that landing was cut short, and the
 * task was then cancelled or joined a batch, its ref and its patch are ahead of its record.
 */
function mayHaveStrayRebase({ status, timeline, landing }: TaskRecord): boolean {
  return timeline.at(-2)?.status === 'LANDING' && (status === 'CANCELLED' || landing?.batch !== undefined);
}

async function stopCloudSession(claim: Claim, task: TaskRecord): Promise<void> {
  const worker = await cloudWorkerOf(task);
  if (worker) await cancelInCloud(claim, task, worker);
}

async function dismissLosers(claim: Claim, before: TaskRecord): Promise<TaskRecord> {
  let task = before;
  for (const attempt of before.attempts.filter(({ standing }) => standing)) {
    const view = viewOf(before, attempt);
    const worker = isAsking(view) && (await cloudWorkerOf(view));
    if (worker) task = await dismissInCloud(claim, task, attempt.number, worker);
  }
  return task;
}
