import { setTimeout as sleep } from 'node:timers/promises';
import { type Driver, supervise } from '../../scheduler/supervise.ts';
import type { Runtime } from '../../system/runtime.ts';
import { taskDriver } from '../../tasks/driver.ts';
import { joinTeam, type TeamRuntime } from '../join.ts';
import type { OwnRunner } from '../offers.ts';
import { sharingLogs } from '../share-logs.ts';
import { endRunsOf, readLeaseFile, untilLost } from './lease-file.ts';
import { takeUp } from './take-up.ts';

/** For the step at hand to end what it has started, before we end all that is left. */
const WIND_UP_MS = 3000;

/** The life of a runner's supervisor. It ends with its job's entry, or with the runner's lease. */
export async function superviseForRunner(
  local: Runtime,
  jobId: string,
  entryId: string,
  runnerId: string,
): Promise<void> {
  const runner = await readLeaseFile(local.paths);
  if (runner?.id !== runnerId) return;
  const runtime = await joinTeam(local, { runner, jobId, isPatient: true });
  const lost = new AbortController();
  let isOver = false;
  const working = supervise(runtime, jobId, async () => driverFor(runtime, runner, jobId), {
    isOurs: ({ entry }) => entry?.id === entryId,
    duty: ['stop', jobId, runnerId],
    signal: lost.signal,
  }).finally(() => {
    isOver = true;
  });
  await Promise.race([working, untilLost(local.paths, runnerId, async () => isOver)]);
  if (isOver) return working;

  // First, so that nothing records the end of the agents as their failure.
  lost.abort();
  void runtime.database.close();
  await Promise.race([working.catch(() => {}), sleep(WIND_UP_MS)]);
  await endRunsOf(local.paths, runnerId, jobId);
}

function driverFor(runtime: TeamRuntime, { id, name }: OwnRunner, jobId: string): Driver {
  const driver = sharingLogs(runtime, jobId, taskDriver);
  return {
    ...driver,
    async work(claim) {
      const task = await takeUp(claim, { id, name, home: runtime.home.id });
      await runtime.team.fetchWork(task);
      await driver.work(claim);
    },
  };
}
