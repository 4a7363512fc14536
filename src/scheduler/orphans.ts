import { setTimeout as sleep } from 'node:timers/promises';
import type { Env } from '../base/home.ts';
import { sha256 } from '../base/text.ts';
import { processTable } from '../system/process-table.ts';

const MARK_NAME = 'DEV_TRIANGLE_SUPERVISOR';
const POLL_MS = 50;
/** The wait is bounded, because a git hook of the user's may have started something that never ends. */
const PATIENCE_MS = 30_000;

/** For a supervisor's environment. Its git and gh inherit it; agents and checks, whose environment is narrow, do not. */
export function helperMark(jobId: string): Record<string, string> {
  return { [MARK_NAME]: sha256(jobId).slice(0, 32) };
}

/** For a process that a supervisor starts and no step depends on. */
export function withoutHelperMark(env: Env): Env {
  return { ...env, [MARK_NAME]: undefined };
}

/**
 * A killed supervisor's git or gh runs on, and would race with the repeat of its step: over a checkout, the branch or
 * a pull request. Killing git could leave a lock in the user's repository, so it is given time to finish.
 */
export async function awaitOrphans(jobId: string): Promise<void> {
  if (process.platform === 'win32') return;
  const marker = `${MARK_NAME}=${helperMark(jobId)[MARK_NAME]}`;
  for (let waitedMs = 0; waitedMs < PATIENCE_MS; waitedMs += POLL_MS) {
    const rows = await processTable.rows();
    // git and gh are in their supervisor's process group, which has now lost its leader. A daemon leads its own group.
    const pids = new Set(rows.map(({ pid }) => pid));
    const leaderless = rows.filter(({ group }) => group && !pids.has(group));
    if (leaderless.length === 0 || (await processTable.marked(marker, leaderless)).length === 0) return;
    await sleep(POLL_MS);
  }
}
