import { Bell } from '../../base/watch.ts';
import type { TeamRuntime } from '../join.ts';
import { enlist, type Runner, renew } from '../roster.ts';
import { type LeaseFile, untilLost, writeLeaseFile } from './lease-file.ts';

export const BEATS_PER_LEASE = 6;
/** A runner stops its agents after this share of its lease, so that they are gone before another starts its own. */
const SAFE_SHARE = 2 / 3;

/** Keeps one lease: in the database for the team, and in a file for the runner's own supervisors. */
export class Heartbeat {
  readonly #runtime: TeamRuntime;
  readonly #leaseSec: number;
  readonly #lost = new AbortController();
  readonly #bell = new Bell();
  #lease: LeaseFile;
  #state: Runner['state'] = 'starting';
  #written: Promise<unknown> = Promise.resolve();

  constructor(runtime: TeamRuntime, lease: LeaseFile, leaseSec: number) {
    [this.#runtime, this.#lease, this.#leaseSec] = [runtime, { ...lease, since: Date.now() }, leaseSec];
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  async start(): Promise<void> {
    await enlist(this.#runtime.database, this.#lease, this.#leaseSec);
    await this.#beat();
    const timeIsUp = untilLost(this.#runtime.paths, this.#lease.id, async () => this.lost.aborted);
    Promise.race([this.#keepBeating(), timeIsUp])
      .catch((err) => this.#runtime.log('warn', 'could not renew the lease', { err }))
      .then(() => this.giveUp());
  }

  /** Resolves once the team knows. */
  become(state: Runner['state']): Promise<void> {
    this.#state = state;
    return this.#beat();
  }

  /** The supervisors then end their agents. */
  async giveUp(): Promise<void> {
    if (!this.lost.aborted) void this.#write(0).catch(() => {});
    this.#lost.abort();
    await this.#written;
  }

  async #keepBeating(): Promise<void> {
    for (;;) {
      await this.#bell.wait((this.#leaseSec * 1000) / BEATS_PER_LEASE, this.lost);
      if (this.lost.aborted) return;
      await this.#beat();
    }
  }

  async #beat(): Promise<void> {
    // Counted from before the request, so our time is always up before the database's.
    const until = Date.now() + this.#leaseSec * 1000 * SAFE_SHARE;
    const isRenewed = await renew(this.#runtime.database, this.#lease.id, this.#state, this.#leaseSec);
    const before = this.#lease.until;
    const isLate = () => before > 0 && before <= Date.now();
    if (isRenewed && !isLate() && !this.lost.aborted) await this.#write(Math.max(until, before));
    // Also if only the file was late: a supervisor that has read the old one is ending its agent.
    if (!isRenewed || isLate()) await this.giveUp();
  }

  #write(until: number): Promise<void> {
    this.#lease = { ...this.#lease, until };
    const writing = this.#written.then(() => writeLeaseFile(this.#runtime.paths, this.#lease));
    this.#written = writing.catch(() => {});
    return writing;
  }
}
