import '../base/zod-settings.ts';
import { handoffDriver } from '../handoffs/driver.ts';
import { supervise } from '../scheduler/supervise.ts';
import { createRuntime } from '../system/runtime.ts';
import { joinTeam } from '../team/join.ts';
import { superviseForRunner } from '../team/runner/supervise.ts';
import { sharingLogs } from '../team/share-logs.ts';

const local = createRuntime();

/** A task has an entry and a runner. A plain handoff has neither: it runs on the machine of whoever asked for it. */
async function main([jobId = '', entryId, runnerId]: string[]): Promise<void> {
  if (entryId && runnerId) await superviseForRunner(local, jobId, entryId, runnerId);
  else await superviseHandoff(jobId);
  // A step that has lost its lease may still wait for something.
  setTimeout(() => process.exit(), 1000).unref();
}

async function superviseHandoff(jobId: string): Promise<void> {
  const runtime = await joinTeam(local, { jobId, isPatient: true });
  await supervise(runtime, jobId, async () => sharingLogs(runtime, jobId, handoffDriver));
}

main(process.argv.slice(2)).catch((error) => {
  local.logDefect(error);
  process.exitCode = 1;
});
