import type { SessionRecord } from '../../ledger/session.ts';
import { withDeadline } from '../base/deadline.ts';
import { hasCode } from '../base/errors.ts';
import { writeAtomic } from '../base/files.ts';
import { clip } from '../base/text.ts';
import type { CloudState } from '../providers/contract.ts';
import { loadCloudWorker } from '../providers/registry.ts';
import type { Runtime } from '../system/runtime.ts';
import { patchPathOf } from '../tasks/change.ts';

/** A service that is slow to answer may overrun a short wait by this much, so that it is heard at least once. */
const MIN_PATIENCE_MS = 10_000;

const NEXT: Record<CloudState['phase'], string> = {
  working: 'Call job_wait.',
  plan_approval: 'Read the plan in detail, then approve it or send a message to change it.',
  question: 'Answer the question in detail by sending the session a message.',
  paused: 'The session is paused. Send it a message to go on.',
  done: "That is the worker's word. Call task_verify with this session to have the patch checked.",
  failed: 'Read detail, and start a new session.',
};

/** Follows cloud sessions for the length of one wait, asking the service no more often than it should be asked. */
export class SessionFollower {
  readonly #runtime: Runtime;
  readonly #startedAt = Date.now();
  readonly #callerSignal: AbortSignal | undefined;
  readonly #signal: AbortSignal;
  readonly #heard = new Map<string, { state: CloudState; patchPath?: string; askAgainAt: number }>();

  constructor(runtime: Runtime, timeoutSec: number, signal: AbortSignal | undefined) {
    this.#runtime = runtime;
    this.#callerSignal = signal;
    this.#signal = withDeadline(signal, timeoutSec * 1000 + MIN_PATIENCE_MS);
  }

  async stateOf(seen: SessionRecord) {
    const isCancelled = seen.status === 'CANCELLED';
    const record = isCancelled ? seen : await this.#ask(seen);
    const { state = { phase: 'working' }, patchPath } = this.#heard.get(record.id) ?? {};
    const { id, kind, provider, status, external } = record;
    const isWorking = state.phase === 'working';
    const offer = isWorking && patchPath ? ' There is a patch already: task_verify takes its patchPath.' : '';
    const view = {
      id,
      kind,
      provider,
      title: clip(record.title, 120),
      status,
      reason: isWorking ? undefined : state.phase,
      detail: state.text && clip(state.text, 4000),
      next: isCancelled ? 'Nothing: it was cancelled.' : NEXT[state.phase] + offer,
      url: external?.url,
      patchPath,
      baseCommitId: state.patch?.baseCommit,
    };
    return { settled: isCancelled || !isWorking, view };
  }

  async #ask(seen: SessionRecord): Promise<SessionRecord> {
    const last = this.#heard.get(seen.id);
    if (last && Date.now() < last.askAgainAt) return seen;
    const worker = await loadCloudWorker(seen.provider);
    const askAgainAt = () => Date.now() + worker.pollIntervalMs(Date.now() - this.#startedAt, this.#runtime.env);
    try {
      const { record, state } = await worker.follow(seen, this.#runtime, this.#signal);
      const isSaved = last?.state.patch?.diff === state.patch?.diff;
      const patchPath = isSaved ? last?.patchPath : await saveSessionPatch(this.#runtime, record, state);
      this.#heard.set(seen.id, { state, patchPath, askAgainAt: askAgainAt() });
      return record;
    } catch (error) {
      this.#callerSignal?.throwIfAborted();
      if (!this.#signal.aborted && !hasCode(error, 'unavailable')) throw error;
      const state: CloudState = { phase: 'working', patch: last?.state.patch, text: 'The service is not answering.' };
      this.#heard.set(seen.id, { ...last, state, askAgainAt: askAgainAt() });
      return seen;
    }
  }
}

export async function saveSessionPatch({ paths }: Runtime, record: SessionRecord, { patch }: CloudState) {
  if (!patch) return undefined;
  const path = patchPathOf(paths, record.external?.id ?? record.id);
  await writeAtomic(path, patch.diff, 0o600);
  return path;
}
