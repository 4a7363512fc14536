import { removePath } from '../base/files.ts';
import { jobFolder } from '../base/home.ts';
import type { Runtime } from '../system/runtime.ts';
import { endRuns } from '../system/spooled-run.ts';
import { removeFolder } from '../workspaces/remove.ts';

/** Ends whatever a validator still runs, and deletes its output and its checkout. */
export async function removeValidatorRun({ paths }: Runtime, runId: string): Promise<void> {
  const spool = jobFolder(paths.spool, runId);
  await endRuns(spool);
  await removePath(spool);
  // A test may leave a folder that cannot be deleted, which is no reason to lose its result.
  await removeFolder(jobFolder(paths.worktrees, runId)).catch(() => {});
}
