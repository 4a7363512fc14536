import type { LaunchSettings, Lease, Supervision } from '../../ledger/common.ts';
import type { LedgerRecord } from '../../ledger/store.ts';
import { TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import { sha256 } from '../base/text.ts';
import type { Runtime } from '../system/runtime.ts';
import { isSameLease } from './lease.ts';

type Queueable = Pick<LedgerRecord, 'supervision' | 'epoch'>;

/**
 * The fields that ask for a supervisor. If the job still has one from its last request, that one stays the owner until
 * it has noticed the new epoch and let go, so that two never work on the job at once.
 */
export function enqueue(
  record: Queueable,
  settings: LaunchSettings,
  order: Pick<Supervision, 'after' | 'lane' | 'goesLast'> = {},
) {
  return { epoch: (record.epoch ?? 0) + 1, supervision: { ...settings, ...order, owner: record.supervision?.owner } };
}

/** For a cancel. The new epoch stops the supervisor at work. The next one only tidies up, so it waits for no slot and no key. */
export function tidyingOnly(record: LedgerRecord, environment: Record<string, string>) {
  return enqueue(record, { maxParallel: 1, environment, keys: [] }, { lane: record.id });
}

/** In a team, tasks are the runners'. What is left is the plain handoffs that were asked for on this machine. */
export function scheduledHere({ team }: Runtime, running: LedgerRecord[]): LedgerRecord[] {
  return team ? running.filter((record) => record.kind === 'handoff' && record.launch) : running;
}

/** Whether a new supervisor may take the job. `lapsed` is a lease that the caller has found to be held no more. */
export function mayStart(record: LedgerRecord, running: LedgerRecord[], lapsed: Lease | undefined): boolean {
  const { supervision } = record;
  if (!supervision) return false;
  // The successor of a dead owner needs no free slot: the job has kept its own, since its agent may still be at work.
  if (supervision.owner) return isSameLease(supervision.owner, lapsed);
  const { lane, goesLast, maxParallel } = supervision;
  const peers = running.flatMap((other) =>
    other.supervision && other.supervision.lane === lane ? other.supervision : [],
  );
  if (goesLast && peers.some((peer) => !peer.goesLast && !peer.resumeStatus)) return false;
  return peers.filter(({ owner }) => owner).length < (lane ? 1 : maxParallel);
}

/** The job's keys that `env` lacks, or has another value for: that would be another project's database or account. */
export function missingKeys({ supervision }: Queueable, env: Env): string[] {
  const { keys = [], fingerprints = {} } = supervision ?? {};
  const here = fingerprintsOf(keys, env);
  return keys.filter((name) => !here[name] || here[name] !== (fingerprints[name] ?? here[name]));
}

export function fingerprintsOf(keys: readonly string[], env: Env): Record<string, string> {
  return Object.fromEntries(
    keys.flatMap((name) => (env[name] ? [[name, sha256(`${name}=${env[name]}`).slice(0, 4)]] : [])),
  );
}

export function isInsideWorker(env: Env): boolean {
  return Boolean(env.DEV_TRIANGLE_HANDOFF);
}

/** Guards against an agent that finds the control plane and starts agents of its own. */
export function refuseInsideWorker(env: Env): void {
  if (!isInsideWorker(env)) return;
  throw new TriangleError(
    'inside_worker',
    'This control plane was started from inside a worker, so it does not delegate, run or land anything. ' +
      'Do the work yourself, and report on your handoff.',
  );
}
