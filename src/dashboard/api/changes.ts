import { waitUntil } from '../../scheduler/wait-until.ts';
import type { Context } from './context.ts';
import { rosterVersion } from './runners.ts';

/** Answers once the ledger's version differs from `since`, or the time is up. The server keeps nothing per page. */
export async function waitForChange(
  { runtime, sessions }: Context,
  { since, timeoutSec }: { since?: string; timeoutSec: number },
  signal: AbortSignal,
): Promise<{ version: string }> {
  const look = async () => {
    await sessions.refreshOpen();
    const { cursor } = await runtime.store.changes(since?.split('|')[0]);
    const roster = await rosterVersion(runtime);
    const version = roster ? `${cursor}|${roster}` : cursor;
    return { value: version, done: version !== since };
  };
  const { value } = await waitUntil(runtime, timeoutSec, { signal }, look, 'all');
  return { version: value };
}
