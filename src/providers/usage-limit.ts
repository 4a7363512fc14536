import type { UsageLimit } from '../../ledger/common.ts';

/** No waiting ends these. "Check your billing" alone is not enough: a limit of a minute says that too. */
export const OUT_OF_CREDIT =
  /credit.balance|no credit left|HTTP 402|plan_required|spend_limit|billing_hard_limit|out of credits|credits are depleted|insufficient.(quota|credit|balance|funds)|spend(ing)? cap|quota exceeded\. check your plan/i;

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const UNIT_MS: Partial<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** "try again at 3:04 PM", or "try again at Jan 2nd, 2027 3:04 PM" when that is not today. */
const CLOCK = /try again at (?:([a-z]{3}) (\d{1,2})[a-z]{2}, (\d{4}) )?(\d{1,2}):(\d\d)\s([ap])m/i;
const SPAN_PART = /(\d+(?:\.\d+)?) ?(ms|[smhd])(?:ec(?:ond)?s?|in(?:ute)?s?|ours?|ays?)?(?![a-z])[, ]*/gi;
/** "retry in 34.5s", "reset after 2h3m4s", "try again in 4 days 2 hours". */
const SPAN = new RegExp(`(?:try again|retry|resets?) (?:in|after) ((?:${SPAN_PART.source})+)`, 'i');

/** What an agent's words about a usage limit say of its end. A time of day is one of this machine's zone. */
export function usageLimitIn(words: string, now = new Date()): UsageLimit | undefined {
  const resetsAt = resetAt(byClock(words, now) ?? bySpan(words, now));
  return resetsAt ?? (OUT_OF_CREDIT.test(words) ? { isOutOfCredit: true } : undefined);
}

/** The limit that ends at this time, in milliseconds since 1970, if that is a time at all. */
export function resetAt(ms: number | undefined): UsageLimit | undefined {
  const time = new Date(ms ?? Number.NaN);
  return Number.isNaN(time.getTime()) ? undefined : { resetsAt: time.toISOString() };
}

function byClock(words: string, now: Date): number | undefined {
  const [, month, day, year, hour, minute, half] = CLOCK.exec(words.toLowerCase()) ?? [];
  if (!half) return undefined;
  const date = month ? new Date(Number(year), MONTHS.indexOf(month), Number(day)) : new Date(now);
  // The seconds were cut off, so only at the end of that minute has the limit surely gone.
  return date.setHours((Number(hour) % 12) + (half === 'p' ? 12 : 0), Number(minute) + 1, 0, 0);
}

function bySpan(words: string, now: Date): number | undefined {
  const [, span] = SPAN.exec(words.toLowerCase()) ?? [];
  if (!span) return undefined;
  const parts = [...span.matchAll(SPAN_PART)].map(([, count, unit = '']) => Number(count) * (UNIT_MS[unit] ?? 0));
  return parts.reduce((time, ms) => time + ms, now.getTime());
}
