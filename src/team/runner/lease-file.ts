import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { processIdSchema } from '../../../ledger/common.ts';
import { exists, writeAtomic } from '../../base/files.ts';
import { type HomePaths, jobFolder } from '../../base/home.ts';
import { readStored } from '../../base/json.ts';
import { isAlive } from '../../system/process-table.ts';
import { endRuns } from '../../system/spooled-run.ts';
import { ownRunnerSchema } from '../offers.ts';

// How a runner's supervisors learn of its lease without the database, which is what they may be cut off from.

const POLL_MS = 250;

const leaseFileSchema = ownRunnerSchema.extend({
  process: processIdSchema,
  /** Work must stop at this time. It is the wall clock's, which goes on while a machine sleeps. */
  until: z.number(),
  /** No work was done under it before this time. */
  since: z.number().optional(),
});
export type LeaseFile = z.infer<typeof leaseFileSchema>;

export function readLeaseFile({ home }: HomePaths): Promise<LeaseFile | undefined> {
  return readStored(join(home, 'runner.json'), leaseFileSchema);
}

export function writeLeaseFile({ home }: HomePaths, lease: LeaseFile): Promise<void> {
  return writeAtomic(join(home, 'runner.json'), JSON.stringify(lease), 0o600);
}

/** Resolves once the runner with this id has died or its time has run out, or `isOver` says to stop looking. */
export async function untilLost(paths: HomePaths, id: string, isOver = async () => false): Promise<void> {
  while ((await isHeld(paths, id)) && !(await isOver())) await sleep(POLL_MS);
}

async function isHeld(paths: HomePaths, id: string): Promise<boolean> {
  // Before the reading, or a slow reader would find a lease lapsed that was renewed in time.
  const now = Date.now();
  const lease = await readLeaseFile(paths);
  return lease?.id === id && lease.until > now && isAlive(lease.process);
}

/** For the deputy of a dead supervisor. The runner starts another, which adopts the agent. Should it not, nobody would. */
export async function endRunsWith(paths: HomePaths, runnerId: string, jobId: string): Promise<void> {
  const spool = jobFolder(paths.spool, jobId);
  await untilLost(paths, runnerId, async () => !(await exists(spool)));
  // A successor has to hear of the loss first, or it would record the end of its agent as a failure.
  await sleep(2 * POLL_MS);
  if (!(await isHeld(paths, runnerId))) await endRunsOf(paths, runnerId, jobId);
}

/** Ends what a job has started under a lost lease. The next lease in this home folder may be at work on it already. */
export async function endRunsOf(paths: HomePaths, runnerId: string, jobId: string): Promise<void> {
  const lease = await readLeaseFile(paths);
  await endRuns(jobFolder(paths.spool, jobId), undefined, lease?.id === runnerId ? undefined : lease?.since);
}
