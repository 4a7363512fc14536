import type { ProviderConfig, Usage, UsageLimit } from '../../ledger/common.ts';
import type { SessionRecord } from '../../ledger/session.ts';
import type { TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import type { Runtime } from '../system/runtime.ts';
import type { ProviderBase } from './contract.ts';

export interface CloudPatch {
  diff: string | Buffer;
  /** Default: the task's base. */
  baseCommit?: string;
}

/** Where a cloud session stands. `text` is its plan, question, last word or cause of failure, whole. */
export interface CloudState {
  /** After `interrupted`, `auth` and `quota` the turn is over and unfinished, and a message makes it go on. */
  phase: 'working' | 'plan_approval' | 'question' | 'paused' | 'done' | 'failed' | 'interrupted' | 'auth' | 'quota';
  text?: string;
  /** The plan alone, where `text` has a remark after it. An approval is of this. */
  plan?: string;
  /** The newest patch, which holds all of the session's work. */
  patch?: CloudPatch;
  /** In place of a patch: the branch of the remote to which the session pushes. */
  branch?: string;
  /** What has happened since the cursor, oldest first. A later answer only adds to it. */
  activities?: string[];
  /** Spent since the cursor. */
  usage?: Usage;
  /** With `quota`, where the service says when that ends. */
  limit?: UsageLimit;
}

export interface CloudSession {
  id: string;
  url?: string;
  /** For `observe`. */
  cursor?: string;
}

/** A task's work so far: `tree` is a change to the commit `base`. */
export interface Progress {
  base: string;
  tree: string;
}

export interface CloudWork extends Progress {
  key: string;
  config: ProviderConfig;
  title: string;
  prompt: string;
  repoPath: string;
  /** Where `base` was pushed. Absent for a worker that takes an upload. */
  remote?: { url: string; branch: string };
}

/**
 * A service that does the work on its own machines. It can be worker only. Calls throw the code `auth` or `quota`
 * where a person has to act, `unavailable` where trying later may help, and `session_gone` where a new session has to
 * take over.
 *
 * A call that takes a `key` is safe to repeat from another process after a crash: the key finds the first attempt.
 */
export interface CloudWorker extends ProviderBase {
  runs: 'in_the_cloud';
  /** An upload holds the work so far. A service that clones the remote is given that as a patch in its prompt. */
  takes: 'upload' | 'pushed_branch';
  /** Throws `unsupported_remote` when the service cannot reach the repository. */
  start(work: CloudWork, runtime: Runtime, signal: AbortSignal): Promise<CloudSession>;
  /** The session that `start` made for this key, if any, though its answer never came. Starts nothing. */
  findStarted(key: string, runtime: Runtime, signal: AbortSignal): Promise<CloudSession | undefined>;
  /** Approves the pending plan, sends a message about `progress`, or both. Returns a cursor for `observe`. */
  reply(
    sessionId: string,
    message: { key: string; text?: string; approvePlan?: boolean; progress?: Progress },
    runtime: Runtime,
    signal: AbortSignal,
  ): Promise<string>;
  /** With a cursor, the phase is `working` until the service has reacted to that reply. */
  observe(sessionId: string, cursor: string | undefined, runtime: Runtime, signal: AbortSignal): Promise<CloudState>;
  /** Stops the work as far as the service allows, and keeps what it has made. */
  stop(sessionId: string, runtime: Runtime, signal: AbortSignal): Promise<void>;
  /** How long to leave between two calls of `observe`, after waiting this long. */
  pollIntervalMs(waitedMs: number, env: Env): number;

  /** The form of its sessions' ids, by which `verify` tells whose session it is given. */
  sessionIdForm?: RegExp;
  /** The refusal to give, when the service that `env` names has shut down. What it holds may still be read. */
  closed?(env: Env): TriangleError | undefined;
  /** `observe` for a session that has a record of its own, which it brings up to date unless it was cancelled. */
  follow?(
    record: SessionRecord,
    runtime: Runtime,
    signal: AbortSignal,
  ): Promise<{ record: SessionRecord; state: CloudState }>;
}
