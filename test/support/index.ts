import { onTestFinished, vi } from 'vitest';
import { helperMark } from '../../src/scheduler/orphans.ts';
import { identify, processTable } from '../../src/system/process-table.ts';
import { createSandbox } from './sandbox.ts';

export { MAIN_BIN, PROJECT, REPORT_BIN, writeFiles } from './sandbox.ts';

/** A sandbox that lasts for the current test. */
export function sandbox(env = {}) {
  const box = createSandbox(env);
  onTestFinished(() => box.dispose());
  return box;
}

/** Resolves with the first truthy result of `condition`: the way to wait for an event in another process. */
export function until(condition) {
  return vi.waitUntil(condition, { timeout: 90_000, interval: 20 });
}

/** Whether a process runs. A zombie does not. */
export async function isRunning(pid) {
  return (await identify(pid)) !== undefined;
}

/** The processes that a job's supervisor has started, apart from agents and checks. */
async function helpersOf(jobId) {
  const [marker] = Object.entries(helperMark(jobId)).map((entry) => entry.join('='));
  return processTable.marked(marker, await processTable.rows());
}

/** The job's supervisor and its deputy, once it has claimed the job. On Windows the deputy cannot be told apart. */
export function supervisorOf(box, jobId) {
  return until(async () => {
    const owner = (await box.runtime().store.get(jobId)).supervision?.owner;
    if (!owner || process.platform === 'win32') return owner && { owner };
    // Of the helpers, only the deputy leads a process group.
    const deputy = (await helpersOf(jobId)).find(({ pid, parent, group }) => parent === owner.pid && group === pid);
    return deputy && { owner, deputy };
  });
}

/** Kills the process outright, and waits until it is gone. */
export async function kill({ pid }) {
  process.kill(pid, 'SIGKILL');
  await until(async () => !(await isRunning(pid)));
}

/** Kills the job's supervisor together with its deputy, as a restart would. The job then waits for a reader. */
export async function killSupervisor(box, jobId) {
  const { owner, deputy } = await supervisorOf(box, jobId);
  if (deputy) await kill(deputy);
  await kill(owner);
}
