import { TriangleError } from '../../base/errors.ts';
import { resolveId } from '../../jobs/resolve-id.ts';
import type { Runtime } from '../../system/runtime.ts';
import { openRuntime } from '../../team/open.ts';
import { TERMINAL_TERMS } from './terms.ts';

/** A command's action: it gets the runtime, and its errors name commands and flags. */
export function action<Args extends unknown[]>(run: (runtime: Runtime, ...args: Args) => Promise<void>) {
  return async (...args: Args): Promise<void> => {
    try {
      const runtime = await openRuntime();
      const lookAtPlans = runtime.team && (await import('../../phases/run/in-team.ts')).watchRuns(runtime);
      await run(runtime, ...args);
      await lookAtPlans?.();
    } catch (error) {
      if (!(error instanceof TriangleError)) throw error;
      throw new TriangleError(error.code, error.messageIn(TERMINAL_TERMS), { details: error.details, cause: error });
    }
  };
}

/** The action of a command whose first argument is the start of a job's id. It gets the whole id. */
export function jobAction<Args extends unknown[]>(
  run: (runtime: Runtime, jobId: string, ...args: Args) => Promise<void>,
) {
  return action(async (runtime, typed: string, ...args: Args) =>
    run(runtime, await resolveId(runtime.store, typed), ...args),
  );
}
