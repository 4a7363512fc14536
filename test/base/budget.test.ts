import { expect, test } from 'vitest';
import { budgetText, readBudget } from '../../src/base/budget.ts';

test.each([
  [
    { usd: 5 },
    ['$5', ' $ 5 ', '5 USD', '5usd', 'USD 5', 'US$5', '5$', '5 dollars', '$5.00', '$5 USD', '＄５', '5\u00a0USD'],
  ],
  [{ usd: 0.005 }, ['$0.005', '$.005']],
  [{ usd: 1200.5 }, ['$1,200.50']],
  [{ tokens: 200_000 }, ['200k', '200K', '200 k tokens', '200,000 tokens', '200 000 tokens', '200_000 Tokens', '0.2M']],
  [{ tokens: 1_500_000 }, ['1.5M', '1.5m tokens', '1.5 million tokens', '1,500k']],
  [{ usd: 5, tokens: 2_000_000 }, ['$5 or 2M tokens', '2M, $5']],
  [{}, ['none', 'None']],
])('%j is read from %j', (budget, texts) => {
  for (const text of texts) expect(readBudget(text), text).toEqual(budget);
});

test('what could mean something else is refused', () => {
  const unclear = [
    '',
    '5',
    '200000',
    '5m',
    '$5k',
    '$1,50',
    '$1.500',
    '1.000 tokens',
    '1,5M',
    '0,500 USD',
    '2.5 tokens',
  ];
  const wrong = ['€5', '5 EUR', '$0', '0k', '-$5', '$5, $6', '$5 or 7', '$5/day', '$5 tokens', '1e6 tokens', 'k'];
  for (const text of [...unclear, ...wrong]) expect(readBudget(text), text).toBeUndefined();
});

test('what a shell has left of an amount gets a word on quoting', () => {
  const messageFor = (text) => budgetText.safeParse(text).error.issues[0].message;
  for (const left of ['', '5', '.50']) expect(messageFor(left)).toContain('single quotes');
  expect(messageFor('€5')).not.toContain('single quotes');
});
