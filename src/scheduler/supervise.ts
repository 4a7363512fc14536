import { rm } from 'node:fs/promises';
import type { ProcessId, Supervision } from '../../ledger/common.ts';
import { asKind, type Kind, type LedgerRecord, type Patch, type RecordOf } from '../../ledger/store.ts';
import { explain, type TriangleError } from '../base/errors.ts';
import { jobFolder } from '../base/home.ts';
import { registerVariables } from '../base/redact.ts';
import { appointDeputy, type Duty } from '../system/deputy.ts';
import { identify, isSameProcess } from '../system/process-table.ts';
import type { Runtime } from '../system/runtime.ts';
import { endRuns } from '../system/spooled-run.ts';
import { changes } from './changes.ts';
import { dispatch } from './dispatch.ts';
import { isHeld, leaseFor, needsRenewal } from './lease.ts';
import { awaitOrphans } from './orphans.ts';
import { mayStart, scheduledHere } from './queue.ts';
import { withRetries } from './retry.ts';
import { takeOver } from './takeover.ts';

/** The right to work on one job. */
export interface Claim {
  runtime: Runtime;
  jobId: string;
  /** Aborts once the job has been cancelled or asked for anew. */
  signal: AbortSignal;
  /** Changes the job or one of its handoffs, and throws if the claim has lapsed. */
  update<K extends Kind>(
    kind: K,
    id: string,
    decide: (record: RecordOf<K>) => Patch<RecordOf<K>> | undefined,
  ): Promise<RecordOf<K>>;
}

/** What there is to do for one kind of job. Each part may be repeated after a crash at any point. */
export interface Driver {
  /** Works until the job comes to rest. */
  work(claim: Claim): Promise<void>;
  /** Brings the job to rest when `work` keeps failing. */
  giveUp(claim: Claim, error: TriangleError): Promise<void>;
  /** Runs last, once none of the job's processes is left. */
  tidy(claim: Claim): Promise<void>;
  /** How a job that still has work to do waits for its next supervisor. */
  requeue?(record: LedgerRecord): Supervision | undefined;
}

/** For a supervisor whose job was handed to it by a team's queue, which also sees to its successor. */
interface Assignment {
  isOurs(job: LedgerRecord): boolean;
  duty: Duty;
  /** Ends the claim, with nothing more written. */
  signal: AbortSignal;
}

/** The life of a supervisor process: claim the job, drive it, let go, and start the next. */
export async function supervise(
  runtime: Runtime,
  jobId: string,
  driverOf: (record: LedgerRecord) => Promise<Driver>,
  assignment?: Assignment,
): Promise<void> {
  const self = await identify(process.pid);
  const record = self && (await claimJob(runtime, jobId, self, assignment));
  if (!record) return;
  const dismissDeputy = await appointDeputy(runtime, ...(assignment?.duty ?? ['revive', jobId, String(record.epoch)]));
  // The fingerprints also name the keys of the job's earlier workers, which the kept work may hold.
  const { keys = [], fingerprints = {} } = record.supervision ?? {};
  registerVariables([...keys, ...Object.keys(fingerprints)].map((name) => [name, runtime.env[name]] as const));

  const lapse = new AbortController();
  assignment?.signal.addEventListener('abort', () => lapse.abort());
  const claim: Claim = {
    runtime,
    jobId,
    signal: lapse.signal,
    async update(kind, id, decide) {
      const updated = await runtime.store.update(id, (current, _running, ledger) => {
        const [job] = id === jobId ? [current] : ledger.getMany([jobId]);
        if (job?.supervision && job.epoch === record.epoch)
          return countingProgress(current, decide(asKind(kind, current)));
        lapse.abort();
        throw lapse.signal.reason;
      });
      return asKind(kind, updated);
    },
  };
  const driver = await driverOf(record);
  const watching = keepClaim(runtime, record, lapse);
  try {
    await awaitOrphans(jobId);
    await drive(claim, driver);
  } catch (error) {
    // We die as the owner, so our deputy has another supervisor try again.
    if (!lapse.signal.aborted) throw error;
  } finally {
    lapse.abort();
    await watching;
  }
  if (assignment?.signal.aborted) return;
  await withRetries(runtime, () => release(runtime, record, self, driver));
  await dispatch(runtime);
  dismissDeputy();
}

async function claimJob(runtime: Runtime, id: string, self: ProcessId, assignment?: Assignment) {
  const seen = await runtime.store.get(id);
  if (!seen) return undefined;
  const owner = seen.supervision?.owner;
  const lapsed = owner && !(await isHeld(owner)) ? owner : undefined;
  const claim = () =>
    runtime.store.update(id, (current, running) => {
      const isOurs = assignment
        ? assignment.isOurs(current)
        : isSameProcess(current.supervision?.owner, self) ||
          mayStart(current, scheduledHere(runtime, running()), lapsed);
      return isOurs ? { ...takeOver(current, leaseFor(self)), epoch: (current.epoch ?? 0) + 1 } : undefined;
    });
  // While the disk is full, every reader starts another of us. Only the one that is on record may wait for room.
  const record = await (isSameProcess(owner, self) ? withRetries(runtime, claim) : claim());
  return isSameProcess(record.supervision?.owner, self) ? record : undefined;
}

/** Resets the count of supervisors that were started when `patch` changes the status: the job is getting somewhere. */
function countingProgress({ status, supervision }: LedgerRecord, patch: Patch | undefined): Patch | undefined {
  const hasMoved = patch?.status !== undefined && patch.status !== status;
  return hasMoved && supervision ? { supervision: { ...supervision, starts: undefined }, ...patch } : patch;
}

async function drive(claim: Claim, driver: Driver): Promise<void> {
  const { runtime, signal } = claim;
  await withRetries(runtime, () => driver.work(claim), signal).catch((error) => {
    signal.throwIfAborted();
    return driver.giveUp(claim, explain(error));
  });
  const spool = jobFolder(runtime.paths.spool, claim.jobId);
  await endRuns(spool);
  await withRetries(runtime, () => driver.tidy(claim), signal).catch(() => signal.throwIfAborted());
  await rm(spool, { recursive: true, force: true, maxRetries: 3 });
}

/** Renews our lease until the job has a new epoch, and then aborts `lapse`. */
async function keepClaim(runtime: Runtime, claimed: LedgerRecord, lapse: AbortController) {
  const { store } = runtime;
  const renewed = ({ epoch, supervision }: LedgerRecord) =>
    epoch === claimed.epoch && supervision?.owner
      ? { supervision: { ...supervision, owner: leaseFor(supervision.owner) } }
      : undefined;
  for await (const _ of changes(runtime, lapse.signal)) {
    try {
      const job = await store.get(claimed.id);
      const lease = job?.supervision?.owner;
      if (job?.epoch !== claimed.epoch) lapse.abort();
      else if (lease && needsRenewal(lease)) await store.update(claimed.id, renewed);
    } catch {
      // A ledger that cannot be read or written just now is no reason to stop an agent.
    }
  }
}

/** Lets go of the job. If it has been asked for anew meanwhile, it stays queued for the next supervisor. */
async function release({ store }: Runtime, { id, epoch }: LedgerRecord, self: ProcessId, driver: Driver) {
  // A write would bring back a home folder that has been deleted.
  if (!(await store.get(id))) return;
  await store.update(id, (job) => {
    const { supervision } = job;
    if (!supervision || !isSameProcess(supervision.owner, self)) return undefined;
    return { supervision: job.epoch === epoch ? driver.requeue?.(job) : { ...supervision, owner: undefined } };
  });
}
