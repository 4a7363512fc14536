import type { LedgerRecord } from '../../ledger/store.ts';
import type { Runtime } from '../system/runtime.ts';
import { changes } from './changes.ts';
import { dispatch } from './dispatch.ts';
import { isHeld } from './lease.ts';

/** As long as a supervisor waits for room on a full disk. After that, the job waits for a reader. */
const PATIENCE_MS = 10 * 60_000;

/**
 * What the deputy of a dead supervisor does: it tries until a successor has claimed the job, and so has a deputy of its
 * own. `epoch` is the one that the dead supervisor had claimed.
 */
export async function revive(runtime: Runtime, jobId: string, epoch: number): Promise<void> {
  // Watching the ledger would create a home folder that has been deleted.
  if (!(await runtime.store.get(jobId))) return;
  for await (const _ of changes(runtime, AbortSignal.timeout(PATIENCE_MS))) {
    const job = await runtime.store.get(jobId);
    const owner = job?.supervision?.owner;
    // Its slot is free, and no supervisor is left to start the next job.
    if (!owner) return dispatch(runtime);
    if (job.epoch !== epoch && (await isHeld(owner))) return;
    // Others may have died with ours. Their own deputies have their keys, and for lack of those we would end their agents.
    await dispatch(runtime, jobId);
  }
}

/**
 * For a supervisor that waits for other jobs, and has their keys: those that have lost their supervisor, or
 * met a reader without the keys, go on. One that waits for a slot keeps its place in the queue.
 */
export async function keepGoing(runtime: Runtime, jobs: LedgerRecord[]): Promise<void> {
  for (const { id, supervision } of jobs) {
    if (supervision?.owner || supervision?.resumeStatus) await dispatch(runtime, id);
  }
}
