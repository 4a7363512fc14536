import type { Env } from './home.ts';
import { numberSetting } from './number-setting.ts';

/** Codex gives up on a call after 300 s, and progress does not extend that. */
const DEFAULT_MAX_WAIT_SEC = 240;

/** How long one tool call may wait. The job goes on either way. */
export function callWaitSec(env: Env, wanted = Number.POSITIVE_INFINITY): number {
  return Math.min(wanted, numberSetting(env, 'DEV_TRIANGLE_MAX_WAIT_SEC', 'seconds') ?? DEFAULT_MAX_WAIT_SEC);
}
