import { setTimeout as sleep } from 'node:timers/promises';
import { explain, hasCode } from '../base/errors.ts';
import type { Runtime } from '../system/runtime.ts';

const OTHER = { code: 'other', tries: 3, pauseMs: 500 };
/** A full disk is usually cleared and a team's remote comes back, so the work is worth ten minutes' wait. */
const PASSING = [
  { code: 'disk_full', tries: 1200, pauseMs: 500 },
  { code: 'remote_unreachable', tries: 120, pauseMs: 5000 },
];

/** Repeats a step that fails. Waiting for what will pass uses up none of the tries that other failures get. */
export async function withRetries<T>({ log }: Pick<Runtime, 'log'>, step: () => Promise<T>, signal?: AbortSignal) {
  const failures = new Map<string, number>();
  for (;;) {
    try {
      return await step();
    } catch (error) {
      signal?.throwIfAborted();
      const kind = PASSING.find(({ code }) => hasCode(explain(error), code)) ?? OTHER;
      const tries = (failures.get(kind.code) ?? 0) + 1;
      failures.set(kind.code, tries);
      if (tries <= OTHER.tries) log('warn', 'a step failed', { err: error, tries });
      if (tries >= kind.tries) throw error;
      await sleep(kind.pauseMs, undefined, { signal });
    }
  }
}
