import { onTestFinished, vi } from 'vitest';
import { identify } from '../../src/system/process-table.ts';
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

/** Kills the job's supervisor outright, and waits until it is gone. */
export async function killSupervisor(box, jobId) {
  const owner = await until(async () => (await box.runtime().store.get(jobId)).supervision?.owner);
  process.kill(owner.pid, 'SIGKILL');
  await until(async () => !(await isRunning(owner.pid)));
}
