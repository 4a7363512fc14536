import { useEffect, useRef, useState } from 'preact/hooks';
import type { LogPage } from '../../api/logs.ts';
import { asApiError, get, type Query, withQuery } from '../api.ts';
import { pause } from '../live.ts';

/** All of a log that the page ever holds, however long the log is. */
const WINDOW_BYTES = 192 * 1024;
/** A flood replaces the text at every poll, and laying out more than a screenful each time only makes garbage. */
const GLIMPSE_BYTES = 8 * 1024;
const POLL_MS = 400;

/** A window onto a log. While following it stays at the end, and skips what it cannot keep up with. */
export function useLog(path: string, isLive: boolean) {
  const [pages, setPages] = useState<LogPage[]>();
  const [isFollowing, setFollowing] = useState(true);
  const [error, setError] = useState<string>();
  const [tries, setTries] = useState(0);
  const latest = useRef<LogPage[]>([]);
  const read = (query: Query, signal?: AbortSignal) => get<LogPage>(withQuery(path, query), signal);
  const show = (next: LogPage[]) => {
    latest.current = next;
    setPages(next);
    setError(undefined);
  };
  const fail = (thrown: unknown) => setError(asApiError(thrown).message);

  /** True when there is more to read at once. */
  async function catchUp(signal: AbortSignal): Promise<boolean> {
    const end = latest.current.at(-1)?.endOffset;
    const page = await read({ offset: end }, signal);
    if (latest.current.at(-1)?.endOffset !== end) return false;
    // A log starts afresh when its run is taken over, and is then shorter than what we hold.
    const isLost = end !== undefined && (page.totalBytes < end || page.totalBytes - end > WINDOW_BYTES);
    if (isLost) show([await read({ bytes: GLIMPSE_BYTES }, signal)]);
    else if (page.endOffset !== end) show(keepLast([...latest.current, page]));
    else setError(undefined);
    return !isLost && page.endOffset < page.totalBytes;
  }

  useEffect(() => {
    if (!isFollowing) return undefined;
    const stop = new AbortController();
    const follow = async () => {
      while (!stop.signal.aborted) {
        const isBehind = await catchUp(stop.signal).catch((thrown) => !stop.signal.aborted && fail(thrown));
        if (!isBehind && !isLive) return;
        if (!isBehind) await pause(POLL_MS, stop.signal);
      }
    };
    void follow();
    return () => stop.abort();
  }, [path, isLive, isFollowing, tries]);

  /** Replaces the window with one page, and stops following. */
  const turnTo = (query: Query) => {
    setFollowing(false);
    return read(query).then((page) => show([page]), fail);
  };
  const retry = () => {
    setFollowing(true);
    setTries(tries + 1);
  };
  return { pages, error, retry, isFollowing, setFollowing, turnTo };
}

function keepLast(pages: LogPage[]): LogPage[] {
  const end = pages.at(-1)?.endOffset ?? 0;
  return pages.filter(({ offset }) => end - offset <= WINDOW_BYTES);
}
