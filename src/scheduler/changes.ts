import { Bell, watchFolder } from '../base/watch.ts';
import type { Runtime } from '../system/runtime.ts';

/** File events can be lost, so a slow poll stands behind them. */
const POLL_MS = 1000;

/**
 * Yields at once, and again whenever the ledger or the mailbox may have changed, until `signal` aborts. It also yields
 * at `deadline`, a time as Date.now() gives it. With `about`, a change to another job may be left to the poll.
 */
export async function* changes(
  { store, paths }: Runtime,
  signal?: AbortSignal,
  deadline = Number.POSITIVE_INFINITY,
  about?: readonly string[],
) {
  const bell = new Bell();
  const stops = [await store.watch(bell.ring, about), watchFolder(paths.results, bell.ring)];
  try {
    while (!signal?.aborted) {
      yield;
      await bell.wait(Math.min(POLL_MS, deadline - Date.now()), signal);
    }
  } finally {
    for (const stop of stops) stop();
  }
}
