import { randomUUID } from 'node:crypto';
import { followList } from '../../../ledger/follow-list.ts';
import type { SessionRecord } from '../../../ledger/session.ts';
import { updateAs } from '../../../ledger/store.ts';
import { explain, TriangleError } from '../../base/errors.ts';
import type { Arguments } from '../../base/tool.ts';
import { idOfAsking } from '../../core/transition.ts';
import { UNFINISHED } from '../../jobs/groups.ts';
import type { CloudState } from '../../providers/cloud-contract.ts';
import { CloudPoller } from '../../providers/cloud-poller.ts';
import { loadCloudWorker } from '../../providers/registry.ts';
import type { Runtime } from '../../system/runtime.ts';
import type { replyInput } from '../../tasks/input.ts';
import { PAGE_TERMS } from '../terms.ts';

const MAX_FOLLOWED = 10;
const LIST_INTERVAL_MS = 30_000;

/** A cloud session outside a task has no supervisor, so its record is only as fresh as the last time anyone asked. */
export class CloudSessions {
  readonly #runtime: Runtime;
  readonly #closing: AbortSignal;
  readonly #listOpen: ReturnType<typeof followList>;
  #poller: CloudPoller;
  #refreshedAt = 0;

  constructor(runtime: Runtime, closing: AbortSignal) {
    this.#runtime = runtime;
    this.#closing = closing;
    this.#listOpen = followList(runtime.store, { kinds: ['session'], statuses: UNFINISHED, limit: MAX_FOLLOWED });
    this.#poller = new CloudPoller(runtime, closing);
  }

  /** Brings the newest open sessions up to date in the background. What changes is announced like any commit. */
  async refreshOpen(): Promise<void> {
    if (Date.now() - this.#refreshedAt < LIST_INTERVAL_MS) return;
    this.#refreshedAt = Date.now();
    // A poller slows down with age and keeps all that it has heard, and a page stays open for days.
    this.#poller = new CloudPoller(this.#runtime, this.#closing);
    for (const { id } of await this.#listOpen()) void this.ask(id);
  }

  /** What the service says of a session, at most a few seconds ago, or the `problem` that kept it from saying. */
  async ask(id: string): Promise<Partial<Pick<CloudState, 'phase' | 'text'>> & { asked?: string; problem?: string }> {
    try {
      const record = await this.#runtime.store.get(id);
      if (record?.kind !== 'session' || record.status === 'CANCELLED') return {};
      const { state, outage } = await this.#poller.poll(record);
      return outage ? { problem: outage } : { phase: state?.phase, text: state?.text, asked: state && askedIn(state) };
    } catch (error) {
      return { problem: explain(error).messageIn(PAGE_TERMS) };
    }
  }

  async reply(session: SessionRecord, { message, approvePlan, asked }: Arguments<typeof replyInput>) {
    if (!message && !approvePlan) throw new TriangleError('invalid_arguments', 'Give a message, or approvePlan: true.');
    if (asked) await this.#requireStillAsked(session, asked);
    const worker = await loadCloudWorker(session.provider);
    const said = { key: randomUUID(), text: message, approvePlan };
    const cursor = await worker.reply(session.external?.id ?? session.id, said, this.#runtime, this.#closing);
    if (!cursor) throw new TriangleError('wrong_status', `No plan of ${session.id} awaits approval. Look at it again.`);
    this.#poller = new CloudPoller(this.#runtime, this.#closing);
    return updateAs(this.#runtime.store, 'session', session.id, ({ external }) => ({
      status: 'IN_PROGRESS',
      external: { ...external, cursor },
    }));
  }

  /** A plan can be revised on the service's side at any time, so the service is asked afresh. */
  async #requireStillAsked({ id }: SessionRecord, asked: string): Promise<void> {
    this.#poller = new CloudPoller(this.#runtime, this.#closing);
    const now = await this.ask(id);
    if (now.problem) throw new TriangleError('unavailable', now.problem);
    if (now.asked === asked) return;
    throw new TriangleError(
      'stale',
      `The plan or question of ${id} is no longer the one that you saw. Look at it again.`,
    );
  }
}

/** The id of the plan or question that a session waits with. */
function askedIn({ phase, plan, text }: CloudState): string | undefined {
  return phase === 'plan_approval' || phase === 'question' ? idOfAsking(plan ?? text ?? '') : undefined;
}
