import type { Caller } from '../base/tool.ts';
import { Bell, watchFolder } from '../base/watch.ts';
import type { Runtime } from '../system/runtime.ts';
import { dispatch } from './dispatch.ts';

const POLL_MS = 1000;
const PROGRESS_MS = 5000;

export interface Look<T> {
  value: T;
  done: boolean;
  /** What a person would want to know meanwhile. */
  progress?: string;
}

/**
 * Looks again whenever the ledger or the mailbox changes, until `look` is done or the time is up. Dead supervisors
 * are replaced meanwhile. Aborting ends the wait, never the job.
 */
export async function waitUntil<T>(
  runtime: Runtime,
  timeoutSec: number,
  caller: Partial<Caller>,
  look: () => Promise<Look<T>>,
): Promise<{ value: T; timedOut: boolean }> {
  const deadline = Date.now() + timeoutSec * 1000;
  const bell = new Bell();
  const stops = [await runtime.store.watch(bell.ring), watchFolder(runtime.paths.results, bell.ring)];
  let told = { progress: '', at: 0 };
  try {
    for (;;) {
      caller.signal?.throwIfAborted();
      await dispatch(runtime);
      const { value, done, progress } = await look();
      if (done || Date.now() >= deadline) return { value, timedOut: !done };
      if (progress && (progress !== told.progress || Date.now() - told.at >= PROGRESS_MS)) {
        caller.progress?.(progress);
        told = { progress, at: Date.now() };
      }
      await bell.wait(Math.min(POLL_MS, deadline - Date.now()), caller.signal);
    }
  } finally {
    for (const stop of stops) stop();
  }
}
