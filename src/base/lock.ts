import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TriangleError, tolerating } from './errors.ts';

const PATIENCE_MS = 120_000;
const STALE_MS = 10_000;
/** The last caller in this process to ask for each lock. The next one queues behind it, and so need not poll. */
const turns = new Map<string, Promise<unknown>>();

/**
 * Runs `action` while holding the folder `lockPath`, across processes. The lock of a holder that died is taken over
 * after `staleMs`. So is that of one that is merely paused, so a caller that must never lose a write needs a fence
 * as well (ledger/fence.ts).
 */
export function withLock<T>(lockPath: string, action: () => Promise<T>, staleMs = STALE_MS): Promise<T> {
  const result = (turns.get(lockPath) ?? Promise.resolve()).then(() => holding(acquire(lockPath, staleMs), action));
  turns.set(
    lockPath,
    result.catch(() => {}),
  );
  return result;
}

/** As `withLock`, for a holder that may take long. It waits until `signal` says to stop. */
export function withLongLock<T>(lockPath: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  return holding(acquire(lockPath, STALE_MS, Number.POSITIVE_INFINITY, signal), action);
}

async function holding<T>(acquired: Promise<() => Promise<void>>, action: () => Promise<T>): Promise<T> {
  const release = await acquired;
  try {
    return await action();
  } finally {
    await release().catch(() => {});
  }
}

// Node ignores this signal, so that a write past a file size limit fails like any other. The exit hook of
// proper-lockfile would turn it back into death, unless someone else listens.
process.on('SIGXFSZ', () => {});

async function acquire(lockPath: string, stale: number, patienceMs = PATIENCE_MS, signal?: AbortSignal) {
  const { lock } = await import('proper-lockfile');
  await mkdir(dirname(lockPath), { recursive: true });
  // Counted rather than read from the clock, so that a laptop's sleep does not use the patience up.
  for (let waitedMs = 0; waitedMs < patienceMs; ) {
    signal?.throwIfAborted();
    const locking = lock(lockPath, { lockfilePath: lockPath, realpath: false, stale, onCompromised: () => {} });
    // ENOENT: a displaced holder's late release removed the folder that we had just made.
    const release = await tolerating(['ELOCKED', 'ENOENT'], locking);
    if (release) return release;
    const pauseMs = 2 + Math.random() * Math.min(40, 4 + waitedMs / 4);
    await sleep(pauseMs);
    waitedMs += pauseMs;
  }
  throw new TriangleError('locked', `Another process has held ${lockPath} for two minutes. End it, then try again.`);
}
