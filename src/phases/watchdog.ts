import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessId } from '../../ledger/common.ts';
import { exists } from '../base/files.ts';
import { type Env, ensureHome, type HomePaths } from '../base/home.ts';
import { ownProgram } from '../base/install.ts';
import { startDetached } from '../system/detached.ts';
import { identify, isAlive } from '../system/process-table.ts';
import { endRuns } from '../system/spooled-run.ts';
import { removeFolder } from '../workspaces/remove.ts';

const POLL_MS = 200;

/**
 * A validator is no job, so no supervisor owns it, and a client may kill its server at any moment. The watchdog is a
 * process of its own that ends the validator if we die, and leaves once the validator's spool folder is gone.
 */
export async function startWatchdog({ paths, env }: { paths: HomePaths; env: Env }, jobId: string): Promise<void> {
  await ensureHome(paths);
  await mkdir(join(paths.spool, jobId), { recursive: true, mode: 0o700 });
  const us = await identify(process.pid);
  if (!us) return;
  const program = ownProgram('dev-triangle-watchdog', jobId, String(us.pid), us.started);
  await startDetached({ ...program, cwd: paths.home, env: { ...env, DEV_TRIANGLE_HOME: paths.home } });
}

export async function watch(paths: HomePaths, jobId: string, owner: ProcessId): Promise<void> {
  while (await exists(join(paths.spool, jobId))) {
    if (!(await isAlive(owner))) return cleanUpAfter({ paths }, jobId);
    await sleep(POLL_MS);
  }
}

export async function cleanUpAfter({ paths }: { paths: HomePaths }, jobId: string): Promise<void> {
  await endRuns(join(paths.spool, jobId));
  await rm(join(paths.spool, jobId), { recursive: true, force: true, maxRetries: 3 });
  // A test may leave a folder that cannot be deleted, which is no reason to lose its result.
  await removeFolder(join(paths.worktrees, jobId)).catch(() => {});
}
