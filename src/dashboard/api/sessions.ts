import { randomUUID } from 'node:crypto';
import { followList } from '../../../ledger/follow-list.ts';
import type { SessionRecord } from '../../../ledger/session.ts';
import { updateAs } from '../../../ledger/store.ts';
import { withDeadline } from '../../base/deadline.ts';
import { messageOf, TriangleError } from '../../base/errors.ts';
import { UNFINISHED } from '../../jobs/groups.ts';
import { inPageWords } from '../../jobs/wording.ts';
import type { CloudState } from '../../providers/contract.ts';
import { loadCloudWorker } from '../../providers/registry.ts';
import type { Runtime } from '../../system/runtime.ts';

const MAX_FOLLOWED = 10;
const LIST_INTERVAL_MS = 30_000;
const VIEW_INTERVAL_MS = 5000;
const TIMEOUT_MS = 10_000;

interface Heard extends Partial<Pick<CloudState, 'phase' | 'text'>> {
  /** Why the service could not be asked. */
  problem?: string;
}

/** A cloud session outside a task has no supervisor, so its record is only as fresh as the last time anyone asked. */
export class SessionPoller {
  readonly #runtime: Runtime;
  readonly #closing: AbortSignal;
  readonly #heard = new Map<string, Promise<Heard>>();
  readonly #listOpen: ReturnType<typeof followList>;
  #refreshedAt = 0;

  constructor(runtime: Runtime, closing: AbortSignal) {
    this.#runtime = runtime;
    this.#closing = closing;
    this.#listOpen = followList(runtime.store, { kinds: ['session'], statuses: UNFINISHED, limit: MAX_FOLLOWED });
  }

  /** Brings the newest open sessions up to date in the background. What changes is announced like any commit. */
  async refreshOpen(): Promise<void> {
    if (Date.now() - this.#refreshedAt < LIST_INTERVAL_MS) return;
    this.#refreshedAt = Date.now();
    for (const { id } of await this.#listOpen()) void this.ask(id);
  }

  /** What the service says of a session, at most a few seconds old. Never rejects. */
  ask(id: string): Promise<Heard> {
    const earlier = this.#heard.get(id);
    if (earlier) return earlier;
    const heard = this.#follow(id).catch((error) => ({ problem: inPageWords(messageOf(error)) }));
    this.#heard.set(id, heard);
    void heard.then(() => setTimeout(() => this.#heard.delete(id), VIEW_INTERVAL_MS).unref());
    return heard;
  }

  async reply(session: SessionRecord, { message, approvePlan }: { message?: string; approvePlan?: boolean }) {
    if (!message && !approvePlan) throw new TriangleError('invalid_arguments', 'Give a message, or approvePlan: true.');
    const worker = await loadCloudWorker(session.provider);
    const said = { key: randomUUID(), text: message, approvePlan };
    const cursor = await worker.reply(session.external?.id ?? session.id, said, this.#runtime, this.#closing);
    if (!cursor) throw new TriangleError('wrong_status', `No plan of ${session.id} awaits approval. Look at it again.`);
    this.#heard.delete(session.id);
    return updateAs(this.#runtime.store, 'session', session.id, ({ external }) => ({
      status: 'IN_PROGRESS',
      external: { ...external, cursor },
    }));
  }

  async #follow(id: string): Promise<Heard> {
    const record = await this.#runtime.store.get(id);
    if (record?.kind !== 'session' || record.status === 'CANCELLED') return {};
    const worker = await loadCloudWorker(record.provider);
    const signal = withDeadline(this.#closing, TIMEOUT_MS);
    const { phase, text } = (await worker.follow(record, this.#runtime, signal)).state;
    return { phase, text };
  }
}
