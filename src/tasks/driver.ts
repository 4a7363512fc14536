import { asKind, requireRecord } from '../../ledger/store.ts';
import { isRunningStatus, type RunningStatus, type TaskRecord } from '../../ledger/task.ts';
import { closeHandoff } from '../handoffs/driver.ts';
import type { Claim, Driver } from '../scheduler/supervise.ts';
import { landStep, notLanded } from './land/step.ts';
import { type Step, save, type TaskPatch, TRANSITIONS } from './machine.ts';
import { checkStep } from './steps/check.ts';
import { reviewStep } from './steps/review.ts';
import { startStep } from './steps/start.ts';
import { tidyUp } from './steps/tidy.ts';
import { workStep } from './steps/work.ts';

const STEPS: Record<RunningStatus, Step> = {
  QUEUED: startStep,
  WORKING: workStep,
  CHECKING: checkStep,
  REVIEWING: reviewStep,
  LANDING: landStep,
};

export const taskDriver: Driver = {
  async work(claim) {
    let task = await readTask(claim);
    while (isRunningStatus(task.status)) {
      const from = task.status;
      const patch = await STEPS[from](claim, task);
      const to = patch.status ?? from;
      if (to !== from && !TRANSITIONS[from].includes(to)) throw new Error(`a task cannot go from ${from} to ${to}`);
      task = await save(claim, patch);
    }
  },

  async giveUp(claim, { message }) {
    const task = await readTask(claim);
    if (!isRunningStatus(task.status)) return;
    if (task.handoffId && (await claim.runtime.store.get(task.handoffId))) {
      await closeHandoff(claim, task.handoffId, { status: 'FAILED', detail: message });
    }
    const stopped: Record<RunningStatus, () => TaskPatch> = {
      QUEUED: () => ({ status: 'FAILED', reason: 'worker_failed', detail: message }),
      WORKING: () => ({ status: 'FAILED', reason: 'worker_failed', detail: message }),
      CHECKING: () => ({ status: 'NEEDS_REVIEW', reason: 'could_not_check', detail: message, evidence: undefined }),
      REVIEWING: () => ({ status: 'NEEDS_REVIEW', reason: 'no_verdict', detail: message }),
      LANDING: () => notLanded(task, message),
    };
    await save(claim, { ...stopped[task.status](), handoffId: undefined });
  },

  tidy: async (claim) => tidyUp(claim, await readTask(claim)),
};

async function readTask({ runtime, jobId }: Claim): Promise<TaskRecord> {
  return asKind('task', await requireRecord(runtime.store, jobId));
}
