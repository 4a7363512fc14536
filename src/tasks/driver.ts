import { asKind, requireAs } from '../../ledger/store.ts';
import { isRunningStatus, type RunningStatus, type TaskRecord } from '../../ledger/task.ts';
import { isContested } from '../core/attempts.ts';
import { brokenOff } from '../core/broken-off.ts';
import { hasJustTakenOver } from '../core/fallback.ts';
import { queueOf } from '../core/landing.ts';
import { awaitsReset } from '../core/limit-wait.ts';
import { closeHandoff } from '../handoffs/driver.ts';
import type { Claim, Driver } from '../scheduler/supervise.ts';
import { withinBudgets } from './budgets.ts';
import { withNoTurnLeft } from './cloud/stop.ts';
import { landStep } from './land/step.ts';
import { save, type TaskStep } from './step.ts';
import { awaitReset } from './steps/await-reset.ts';
import { checkStep } from './steps/check.ts';
import { compareStep } from './steps/contest/compare.ts';
import { followContenders } from './steps/contest/contenders.ts';
import { reviewStep } from './steps/review.ts';
import { startStep } from './steps/start.ts';
import { tidyUp } from './steps/tidy.ts';
import { workStep } from './steps/work.ts';

const STEPS: Record<RunningStatus, TaskStep> = {
  QUEUED: (claim, task) => (awaitsReset(task) ? awaitReset : startStep)(claim, task),
  WORKING: withinBudgets(workStep),
  CHECKING: checkStep,
  REVIEWING: reviewStep,
  LANDING: landStep,
};

const CONTEST_STEPS = { ...STEPS, WORKING: followContenders, CHECKING: compareStep };

export const taskDriver: Driver = {
  async work(claim) {
    let current = await readTask(claim);
    while (isRunningStatus(current.status) && isInItsQueue(current) && (claim.runtime.team?.mayRun(current) ?? true)) {
      const { task, event } = await (isContested(current) ? CONTEST_STEPS : STEPS)[current.status](claim, current);
      current = await save(claim, task, event);
    }
  },

  async giveUp(claim, { message }) {
    const current = await readTask(claim);
    if (!isRunningStatus(current.status)) return;
    const handoffId = current.turn?.handoffId;
    if (handoffId && (await claim.runtime.store.get(handoffId))) {
      await closeHandoff(claim, handoffId, { status: 'FAILED', detail: message });
    }
    const { task, event } = brokenOff(await withNoTurnLeft(claim, current), message);
    await save(claim, task, event);
  },

  tidy: async (claim) => tidyUp(claim, await readTask(claim)),

  requeue(record) {
    const task = asKind('task', record);
    if (!isRunningStatus(task.status)) return undefined;
    const { status, supervision, launchSettings, checkKeys } = task;
    // A landing that only moves back in its lane keeps what it has.
    const forLanding = supervision?.lane ? supervision : { keys: checkKeys ?? launchSettings.keys };
    return {
      ...launchSettings,
      ...(status === 'LANDING' && forLanding),
      ...queueOf(task),
      owner: undefined,
      starts: undefined,
    };
  },
};

/**
 * A task that goes on to land, or comes back from landing, gives up its place and waits for one in the other queue. So
 * does one whose next worker needs other keys, since only the scheduler makes sure of those.
 */
function isInItsQueue(task: TaskRecord): boolean {
  const { lane, goesLast } = queueOf(task);
  const needsOtherKeys = task.launchSettings.keys.some((key) => !task.supervision?.keys.includes(key));
  if (task.status === 'QUEUED' && hasJustTakenOver(task) && needsOtherKeys) return false;
  return task.supervision?.lane === lane && task.supervision?.goesLast === goesLast;
}

async function readTask({ runtime, jobId }: Claim): Promise<TaskRecord> {
  return requireAs(runtime.store, 'task', jobId);
}
