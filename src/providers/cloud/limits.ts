import type { UsageLimit } from '../../../ledger/common.ts';
import { resetAt, usageLimitIn } from '../usage-limit.ts';

const NEEDING_MONEY = /credit|billing|budget|spend_limit|insufficient_quota|plan_required/;

/** Whether a service's code, of a reply or of a turn, names something that only time or money mends. */
export function isLimit(code = ''): boolean {
  return NEEDING_MONEY.test(code) || /quota|(usage|rate)_limit/.test(code);
}

/** What a service's code, its words and its `Retry-After` say of the end of a limit. */
export function limitOf(code = '', words = '', retryAfterMs = 0): UsageLimit | undefined {
  if (NEEDING_MONEY.test(code)) return { isOutOfCredit: true };
  return retryAfterMs > 0 ? resetAt(Date.now() + retryAfterMs) : usageLimitIn(words);
}
