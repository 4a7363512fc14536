import { expect, test } from 'vitest';
import { loadLocalAgent } from '../../src/providers/registry.ts';
import { usageLimitIn } from '../../src/providers/usage-limit.ts';

const NOW = new Date(2026, 11, 30, 9, 0);
const at = (...parts: [number, number, number, number, number]) => ({ resetsAt: new Date(...parts).toISOString() });
const after = (ms) => ({ resetsAt: new Date(NOW.getTime() + ms).toISOString() });

test.each([
  ['You hit your usage limit. Purchase more credits or try again at 3:04 PM.', at(2026, 11, 30, 15, 5)],
  ['Try again at 12:59 PM.', at(2026, 11, 30, 13, 0)],
  ['Try again at Jan 2nd, 2027 12:04 AM.', at(2027, 0, 2, 0, 5)],
  ['Your quota will reset after 2h3m4s.', after(7_384_000)],
  ['Please check your plan and billing details. Please retry in 34.5s.', after(34_500)],
  ['Please try again in 250ms', after(250)],
  ['try again in 4 days 2 hours, 1 minute.', after(352_860_000)],
  ['Credit balance is too low', { isOutOfCredit: true }],
  ['Your workspace is out of credits.', { isOutOfCredit: true }],
  ['Quota exceeded. Check your plan and billing details.', { isOutOfCredit: true }],
  ['You exceeded your current quota, please check your plan and billing details.', undefined],
  ['exceeded retry limit, last status: 429', undefined],
  ['try again in 3 months', undefined],
  [`retry in ${'9'.repeat(30)}s`, undefined],
])('%s', (words, limit) => {
  expect(usageLimitIn(words, NOW)).toEqual(limit);
});

async function outcomeOf(kind, events) {
  const reader = (await loadLocalAgent(kind)).reader({ config: { name: kind } } as never);
  for (const event of events) reader.line('stdout', JSON.stringify(event));
  return reader.outcome(1);
}

test("Claude's reset counts only where the limit refused it", async () => {
  const info = (status) => ({ type: 'rate_limit_event', rate_limit_info: { status, resetsAt: 1_800_000_000 } });
  const result = { type: 'result', subtype: 'success', is_error: true, api_error_status: 429, result: 'Limit' };
  const limit = { resetsAt: '2027-01-15T08:00:00.000Z' };
  expect(await outcomeOf('claude', [info('rejected'), result])).toMatchObject({ ending: 'quota', limit });
  expect(await outcomeOf('claude', [info('allowed_warning'), result])).toMatchObject({ limit: undefined });
});

test('a spent balance is a limit with no reset', async () => {
  const failed = { type: 'turn.failed', error: { message: 'You hit your spend cap.' } };
  expect(await outcomeOf('codex', [failed])).toMatchObject({ ending: 'quota', limit: { isOutOfCredit: true } });
});
