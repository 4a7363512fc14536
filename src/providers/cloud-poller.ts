import { setTimeout as sleep } from 'node:timers/promises';
import type { SessionRecord } from '../../ledger/session.ts';
import { withDeadline } from '../base/deadline.ts';
import { hasCode, messageOf, required, TriangleError } from '../base/errors.ts';
import type { Runtime } from '../system/runtime.ts';
import type { CloudState, CloudWorker } from './cloud-contract.ts';
import { loadCloudWorker } from './registry.ts';

/** How long an answer may overrun the deadline, so that even the shortest wait hears a slow service once. */
const GRACE_MS = 10_000;
/** A laptop wakes past its deadline and before its network, when the session may have finished long ago. */
const MAX_OVERDUE_OUTAGES = 10;

export interface Heard {
  /** The last that the service said. Undefined until it has answered once. */
  state?: CloudState;
  /** Why the latest question got no answer. Any failure that waiting cannot mend is thrown instead. */
  outage?: string;
}

/** Brings the record of a session up to date. Only a worker that can follow a record makes one. */
export async function followSession(record: SessionRecord, runtime: Runtime, signal: AbortSignal) {
  const { follow } = await loadCloudWorker(record.provider);
  return required(follow, `way to follow a session of ${record.provider}`)(record, runtime, signal);
}

/** Asks after cloud sessions at their worker's pace, and rides out outages. */
export class CloudPoller {
  readonly #runtime: Runtime;
  readonly #signal: AbortSignal | undefined;
  readonly #deadline: number;
  readonly #startedAt = Date.now();
  readonly #polls = new Map<string, { heard: Promise<Heard>; askAgainAt: number }>();

  constructor(runtime: Runtime, signal: AbortSignal | undefined, deadline = Date.now()) {
    this.#runtime = runtime;
    this.#signal = signal;
    this.#deadline = deadline;
  }

  /** Brings a session's record up to date. Until the next question is due, callers share the last one's answer. */
  async poll(record: SessionRecord): Promise<Heard> {
    const worker = await loadCloudWorker(record.provider);
    const last = this.#polls.get(record.id);
    if (last && Date.now() < last.askAgainAt) return last.heard;
    const before = last?.heard.catch(() => undefined);
    const heard = this.#hear(() => this.#follow(record), before);
    const poll = { heard, askAgainAt: Number.POSITIVE_INFINITY };
    this.#polls.set(record.id, poll);
    return heard.finally(() => {
      poll.askAgainAt = Date.now() + this.#pauseMs(worker);
    });
  }

  /** Repeats `ask` until the session stops working. If the deadline comes first, the phase is still `working`. */
  async untilSettled(worker: CloudWorker, ask: () => Promise<CloudState>): Promise<CloudState> {
    let heard: Heard = {};
    for (let overdueOutages = 0; ; ) {
      heard = await this.#hear(ask, heard);
      const { state = { phase: 'working' }, outage } = heard;
      const remainingMs = this.#deadline - Date.now();
      if (state.phase !== 'working') return state;
      if (remainingMs <= 0 && (!outage || ++overdueOutages > MAX_OVERDUE_OUTAGES)) return state;
      const pauseMs = this.#pauseMs(worker);
      await sleep(remainingMs > 0 ? Math.min(remainingMs, pauseMs) : pauseMs, undefined, { signal: this.#signal });
    }
  }

  async #follow(record: SessionRecord): Promise<CloudState> {
    const signal = withDeadline(this.#signal, Math.max(this.#deadline - Date.now(), 0) + GRACE_MS);
    try {
      return (await followSession(record, this.#runtime, signal)).state;
    } catch (error) {
      throw signal.aborted ? new TriangleError('unavailable', 'The service is not answering.') : error;
    }
  }

  async #hear(ask: () => Promise<CloudState>, before?: Heard | Promise<Heard | undefined>): Promise<Heard> {
    try {
      return { state: await ask() };
    } catch (error) {
      this.#signal?.throwIfAborted();
      if (!hasCode(error, 'unavailable')) throw error;
      return { state: (await before)?.state, outage: messageOf(error) };
    }
  }

  #pauseMs(worker: CloudWorker): number {
    return worker.pollIntervalMs(Date.now() - this.#startedAt, this.#runtime.env);
  }
}
