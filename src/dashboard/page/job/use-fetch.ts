import { useEffect, useState } from 'preact/hooks';
import { type ApiError, asApiError, get } from '../api.ts';

/** An answer that does not change, read once. Without a path it is let go. */
export function useFetch<T>(path: string | undefined): { data?: T; error?: ApiError; retry(): void } {
  const [tries, setTries] = useState(0);
  const key = `${tries} ${path}`;
  const [state, setState] = useState<{ key?: string; data?: T; error?: ApiError }>({});
  useEffect(() => {
    if (!path) return state.key ? setState({}) : undefined;
    const stop = new AbortController();
    get<T>(path, stop.signal).then(
      (data) => setState({ key, data }),
      (thrown) => stop.signal.aborted || setState({ key, error: asApiError(thrown) }),
    );
    return () => stop.abort();
  }, [key]);
  return { ...(state.key === key && state), retry: () => setTries(tries + 1) };
}
