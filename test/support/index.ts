import { onTestFinished, vi } from 'vitest';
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
