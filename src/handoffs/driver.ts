import { now } from '../../ledger/common.ts';
import { awaitsReport } from '../../ledger/handoff.ts';
import type { Claim, Driver } from '../scheduler/supervise.ts';
import { runHandoff } from './run.ts';

/** Supervises a handoff that belongs to no task. */
export const handoffDriver: Driver = {
  async work(claim) {
    const handoff = await claim.runtime.store.get(claim.jobId);
    if (handoff?.status !== 'CANCELLED') await runHandoff(claim, claim.jobId);
  },
  giveUp: (claim, error) => closeHandoff(claim, claim.jobId, { status: 'FAILED', detail: error.message }),
  tidy: (claim) => closeHandoff(claim, claim.jobId),
};

/** Marks the run as over, and gives a handoff that has no report the status in `outcome`. */
export async function closeHandoff(claim: Claim, id: string, outcome?: { status: string; detail?: string }) {
  await claim.update('handoff', id, (handoff) => {
    const isOpen = handoff.lastRun && !handoff.lastRun.finishedAt;
    const closing = isOpen ? { lastRun: { ...handoff.lastRun, finishedAt: now() } } : undefined;
    return outcome && awaitsReport(handoff) ? { ...closing, ...outcome } : closing;
  });
}
