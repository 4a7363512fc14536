import { useEffect, useState } from 'preact/hooks';
import { type ApiError, asApiError, get, withQuery } from './api.ts';

const RETRY_MS = 2000;
const WAIT_SEC = 10;
/** A server that is paused, or a tunnel that has dropped, refuses nothing: it only stays silent. */
const SILENCE_MS = (WAIT_SEC + 5) * 1000;
/** Lets a burst of commits cost one reload. */
const SETTLE_MS = 100;
const HIDDEN_POLL_MS = 5000;
/** For what changes without a commit, such as a plan file. */
const REFRESH_MS = 10_000;
/** For an answer that the ledger alone decides, which needs no reload but the one that follows a commit. */
const LEDGER_ONLY_REFRESH_MS = 3_600_000;

const changes = new EventTarget();

/**
 * What a route answers, kept up to date. With `keep`, the last path's answer stays until the new one is here, and
 * `isBehind` says so. One that `isCostly` is asked again by the clock alone, and not after each commit.
 */
export function useResource<T>(
  path: string,
  { keep = false, ledgerOnly = false, isCostly = false } = {},
): { data?: T; error?: ApiError; problem?: string; isBehind?: boolean } {
  const [state, setState] = useState<{ path: string; data?: T; error?: ApiError }>({ path });
  useLoop(path, async (signal) => {
    const changed = isCostly
      ? pause(REFRESH_MS, signal)
      : pause(ledgerOnly ? LEDGER_ONLY_REFRESH_MS : REFRESH_MS, signal, changes, 'change');
    try {
      const data = await get<T>(path, signal);
      if (!signal.aborted) setState({ path, data });
    } catch (thrown) {
      const error = asApiError(thrown);
      if (!signal.aborted) setState((last) => ({ path, data: last.path === path ? last.data : undefined, error }));
      return Promise.race([changed, pause(REFRESH_MS, signal)]);
    }
    await changed;
  });
  const isBehind = state.path !== path;
  if (isBehind && !keep) return {};
  // The footer tells of a dashboard that does not answer, so a view need not.
  const problem = state.error?.code === 'unreachable' ? undefined : state.error?.message;
  return { ...state, problem, isBehind: isBehind || undefined };
}

/** Wakes every resource when the ledger changes. Returns what stands in the way, if anything does. */
export function useChanges(): ApiError | undefined {
  const [problem, setProblem] = useState<ApiError>();
  const [seen] = useState<{ version?: string }>({});
  useLoop('', async (signal) => {
    // A browser allows a host six connections, so a tab that is out of sight holds none.
    const request = new AbortController();
    document.addEventListener('visibilitychange', () => request.abort(), { signal: request.signal });
    const query = { since: seen.version, timeoutSec: document.hidden ? 0 : WAIT_SEC };
    const silence = setTimeout(() => request.abort('silence'), SILENCE_MS);
    try {
      const { version } = await get<{ version: string }>(withQuery('/api/changes', query), request.signal);
      clearTimeout(silence);
      if (version !== seen.version) reloadAll();
      seen.version = version;
      setProblem(undefined);
      await pause(document.hidden ? HIDDEN_POLL_MS : SETTLE_MS, request.signal);
    } catch (thrown) {
      clearTimeout(silence);
      if (request.signal.aborted && request.signal.reason !== 'silence') return;
      seen.version = undefined;
      setProblem(asApiError(thrown));
      reloadAll();
      await pause(RETRY_MS, signal);
    } finally {
      request.abort();
    }
  });
  return problem;
}

export function reloadAll(): void {
  changes.dispatchEvent(new Event('change'));
}

/** The time, which moves on every `everyMs`. */
export function useNow(everyMs: number): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick((count) => count + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** Resolves after `ms`, on abort, or on the event, whichever is first, and leaves no listener behind. */
export function pause(ms: number, signal: AbortSignal, target: EventTarget = signal, event = 'abort'): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      target.removeEventListener(event, end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : ms);
    signal.addEventListener('abort', end);
    target.addEventListener(event, end);
  });
}

/** Repeats `turn` until the component leaves or `key` changes. */
function useLoop(key: string, turn: (signal: AbortSignal) => Promise<void>): void {
  useEffect(() => {
    const stop = new AbortController();
    const run = async () => {
      while (!stop.signal.aborted) await turn(stop.signal);
    };
    void run();
    return () => stop.abort();
  }, [key]);
}
