import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { awaitsReport } from '../../../ledger/handoff.ts';
import { isOver, type TaskRecord } from '../../../ledger/task.ts';
import { ifExists } from '../../base/files.ts';
import { jobFolder } from '../../base/home.ts';
import { isContested } from '../../core/attempts.ts';
import { hasJustTakenOver } from '../../core/fallback.ts';
import { isDelivered } from '../../core/landing.ts';
import { attemptOf, roundOf, withWarnings } from '../../core/rounds.ts';
import { closeHandoff } from '../../handoffs/driver.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { removeWorkspace, stateOf } from '../../workspaces/workspace.ts';
import { leftEditsWarning } from '../by-hand/edits.ts';
import { checkoutOf, restoreChange } from '../change.ts';
import { cancelInCloud, dismissLosers } from '../cloud/stop.ts';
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
  const isSettled = isDelivered(task) || task.status === 'CANCELLED';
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
  const leftBehind = isDelivered(task) && (await leftEditsWarning(claim.runtime, closed));
  if (leftBehind) await save(claim, withWarnings(closed, leftBehind));
  if (task.status === 'CANCELLED' && !isContested(task)) await cancelInCloud(claim, closed);
  if (mayHaveStrayRebase(closed) || hasJustTakenOver(closed)) await restoreChange(claim.runtime, closed);
}

/**
 * A task that lands alone stores its rebased change before the record has it. If that landing was cut short, and the
 * task was then cancelled or joined a batch, its ref and its patch are ahead of its record.
 */
function mayHaveStrayRebase({ status, timeline, landing }: TaskRecord): boolean {
  return timeline.at(-2)?.status === 'LANDING' && (status === 'CANCELLED' || landing?.batch !== undefined);
}
