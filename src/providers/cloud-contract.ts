import type { SessionRecord } from '../../ledger/session.ts';
import type { TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import type { Runtime } from '../system/runtime.ts';
import type { ProviderBase } from './contract.ts';

export interface CloudPatch {
  diff: string;
  baseCommit?: string;
}

/** Where a cloud session stands. `text` is its plan, question, last word or cause of failure. */
export interface CloudState {
  phase: 'working' | 'plan_approval' | 'question' | 'paused' | 'done' | 'failed';
  text?: string;
  /** The plan alone, where `text` has a remark after it. An approval is of this. */
  plan?: string;
  /** The newest patch, which holds all of the session's work. */
  patch?: CloudPatch;
}

/**
 * A service that works on a pushed branch. It can be worker only. Calls throw the code `auth` or `quota` where a
 * person has to act, and `unavailable` where trying later may help.
 *
 * A call that takes a `key` is safe to repeat from another process after a crash: the key finds the first attempt.
 */
export interface CloudWorker extends ProviderBase {
  runs: 'in_the_cloud';
  /** The refusal to give, when the service that `env` names has shut down. What it holds may still be read. */
  closed(env: Env): TriangleError | undefined;
  /** Throws `unsupported_remote` when the service cannot reach the repository at `remoteUrl`. */
  start(
    work: { key: string; title: string; prompt: string; remoteUrl: string; branch: string },
    runtime: Runtime,
    signal: AbortSignal,
  ): Promise<{ id: string; url?: string }>;
  /** Approves the pending plan, sends a message, or both. Returns a cursor for `observe`. */
  reply(
    sessionId: string,
    message: { key: string; text?: string; approvePlan?: boolean },
    runtime: Runtime,
    signal: AbortSignal,
  ): Promise<string>;
  /** With a cursor, the phase is `working` until the service has reacted to that reply. */
  observe(sessionId: string, cursor: string | undefined, runtime: Runtime, signal: AbortSignal): Promise<CloudState>;
  /** `observe` for a session that has a record of its own, which it brings up to date unless it was cancelled. */
  follow(
    record: SessionRecord,
    runtime: Runtime,
    signal: AbortSignal,
  ): Promise<{ record: SessionRecord; state: CloudState }>;
  /** Stops the work as far as the service allows. */
  stop(sessionId: string, runtime: Runtime, signal: AbortSignal): Promise<void>;
  /** How long to leave between two calls of `observe`, after waiting this long. */
  pollIntervalMs(waitedMs: number, env: Env): number;
}
