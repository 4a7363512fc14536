import type { Caller } from '../base/tool.ts';
import type { Runtime } from '../system/runtime.ts';
import { changes } from './changes.ts';
import type { Scope } from './reports.ts';
import { wake } from './wake.ts';

const PROGRESS_MS = 5000;

export interface Look<T> {
  value: T;
  done: boolean;
  /** What a person would want to know meanwhile. */
  progress?: string;
}

/**
 * Looks again whenever the ledger or the mailbox changes, until `look` is done or the time is up. The scheduler is
 * woken before each look, and takes in the reports for `scope`. Aborting ends the wait, never the job.
 */
export async function waitUntil<T>(
  runtime: Runtime,
  timeoutSec: number,
  caller: Partial<Caller>,
  look: () => Promise<Look<T>>,
  scope: Scope = [],
): Promise<{ value: T; timedOut: boolean }> {
  const deadline = Date.now() + timeoutSec * 1000;
  let told = { progress: '', at: 0 };
  // In a team, everyone who waits would otherwise look again after every write of every runner.
  const about = scope === 'all' || scope.length === 0 ? undefined : scope;
  for await (const _ of changes(runtime, caller.signal, deadline, about)) {
    await wake(runtime, scope);
    const { value, done, progress } = await look();
    if (done || Date.now() >= deadline) return { value, timedOut: !done };
    if (progress && (progress !== told.progress || Date.now() - told.at >= PROGRESS_MS)) {
      caller.progress?.(progress);
      told = { progress, at: Date.now() };
    }
  }
  throw caller.signal?.reason;
}
