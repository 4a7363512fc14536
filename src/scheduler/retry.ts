import { setTimeout as sleep } from 'node:timers/promises';
import { explain, hasCode } from '../base/errors.ts';
import type { Runtime } from '../system/runtime.ts';

const RETRY_MS = 500;
/** A full disk is usually cleared, and the work is worth ten minutes' wait. */
const MAX_FAILURES = { diskFull: 1200, other: 3 };

/** Repeats a step that fails. Waiting for room uses up none of the tries that other failures get. */
export async function withRetries<T>({ log }: Pick<Runtime, 'log'>, step: () => Promise<T>, signal?: AbortSignal) {
  const failures = { diskFull: 0, other: 0 };
  for (;;) {
    try {
      return await step();
    } catch (error) {
      signal?.throwIfAborted();
      const kind = hasCode(explain(error), 'disk_full') ? 'diskFull' : 'other';
      const tries = ++failures[kind];
      if (tries <= MAX_FAILURES.other) log('warn', 'a step failed', { err: error, tries });
      if (tries >= MAX_FAILURES[kind]) throw error;
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}
