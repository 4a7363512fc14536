import { useState } from 'preact/hooks';
import type { JobView } from '../../api/job.ts';
import { asApiError, jobPath, post } from '../api.ts';
import { decided } from '../inbox/next.ts';
import { reloadAll } from '../live.ts';
import { describeStatus } from '../words.ts';

export type Acting = ReturnType<typeof useAction>;
export type ActionRoute = 'reply' | 'land' | 'cancel' | 'undo';

interface Outcome {
  id: string;
  status: string;
  warning?: string;
}

/** Sends one action at a time. `run` gives the job that has taken it, and an error lasts until something else happens. */
export function useAction(job: JobView) {
  const [state, setState] = useState<{ isBusy?: boolean; error?: string; at?: number }>({});
  async function run(action: ActionRoute, body: object): Promise<Outcome | undefined> {
    if (state.isBusy) return undefined;
    setState({ isBusy: true });
    const fail = (error: string) => void setState({ error, at: Date.now() });
    try {
      const outcome = await post<Outcome>(jobPath(job.id, action), body);
      // A cancel leaves a job that is over as it is, and is no error to the server.
      if (action === 'cancel' && outcome.status !== 'CANCELLED') {
        return fail(`It was not cancelled, as it is over: ${describeStatus(job.kind, outcome.status).label}.`);
      }
      setState({});
      // The reader stays for an undo's task, for the attempt that was chosen, and for a warning.
      if (action !== 'undo' && !('attempt' in body) && !outcome.warning) void decided(job.id);
      return outcome;
    } catch (thrown) {
      return fail(asApiError(thrown).message);
    } finally {
      reloadAll();
    }
  }
  const hasMovedOn = Date.parse(job.timeline.at(-1)?.at ?? '') > (state.at ?? 0);
  return {
    run,
    isBusy: state.isBusy ?? false,
    error: hasMovedOn ? undefined : state.error,
    forget: () => setState(({ isBusy }) => ({ isBusy })),
  };
}
