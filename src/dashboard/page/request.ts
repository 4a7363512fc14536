import { useRef, useState } from 'preact/hooks';
import { asApiError } from './api.ts';
import { reloadAll } from './live.ts';

export type Requesting = ReturnType<typeof useRequest>;

/** Runs one request at a time. The last one's failure is kept until something has `happenedAt` a later time. */
export function useRequest(happenedAt = 0) {
  const [state, setState] = useState<{ isBusy?: boolean; failure?: { message: string; at: number } }>({});
  // State is set too late for a second event in the same frame.
  const isRunning = useRef(false);
  async function run(request: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    const failure = await request().then(
      () => undefined,
      (thrown) => ({ message: asApiError(thrown).message, at: Date.now() }),
    );
    isRunning.current = false;
    setState({ failure });
    reloadAll();
  }
  const { isBusy = false, failure } = state;
  const error = failure && failure.at >= happenedAt ? failure.message : undefined;
  return { run, isBusy, error, forget: () => setState((last) => ({ isBusy: last.isBusy })) };
}
