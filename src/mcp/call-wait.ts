import { TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';

/** Codex gives up on a call after 300 s, and progress does not extend that. */
const DEFAULT_MAX_WAIT_SEC = 240;

/** How long one tool call may wait. The job goes on either way. */
export function callWaitSec(env: Env, wanted = Number.POSITIVE_INFINITY): number {
  const written = env.DEV_TRIANGLE_MAX_WAIT_SEC?.trim();
  // A client may pass on its reference to a variable that is not set.
  const limit = !written || written.startsWith('$') ? DEFAULT_MAX_WAIT_SEC : Number(written);
  if (limit > 0) return Math.min(wanted, limit);
  throw new TriangleError(
    'invalid_setting',
    'DEV_TRIANGLE_MAX_WAIT_SEC must be a number of seconds above 0, such as 50. Correct or unset it, and restart the client.',
  );
}
