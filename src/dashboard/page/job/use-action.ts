import { useState } from 'preact/hooks';
import { asApiError, jobPath, post } from '../api.ts';
import { reloadAll } from '../live.ts';

/** Sends one action at a time. `run` says whether it was taken. */
export function useAction(jobId: string) {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });
  async function run(action: 'reply' | 'land' | 'cancel', body: object): Promise<boolean> {
    if (state.isBusy) return false;
    setState({ isBusy: true });
    const error = await post(jobPath(jobId, action), body).then(
      () => undefined,
      (thrown) => asApiError(thrown).message,
    );
    setState({ isBusy: false, error });
    reloadAll();
    return error === undefined;
  }
  return { ...state, run };
}
