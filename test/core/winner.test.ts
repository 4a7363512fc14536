import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pickWinner, trialsWanted } from '../../src/core/winner.ts';

/** An attempt that passed, unless it has a `reason`. `fails` names the attempts whose new tests it fails. */
function attempt(name, { lines = 10, risks = [], added = 0, bites, verdict, fails = [], status, reason } = {}) {
  const change = { tree: name, files: 1, insertions: lines, deletions: 0 };
  const outcome = reason ?? 'passed';
  const evidence = {
    outcome,
    tree: name,
    risks: risks.map((kind) => ({ kind })),
    tests: { added },
    newTestsFailWithoutChange: bites,
  };
  return {
    worker: { name },
    standing: { status: status ?? (reason ? 'NEEDS_REVIEW' : 'VERIFIED'), reason },
    trials: fails.map((testsOf) => ({ testsOf, outcome: 'failed' })),
    rounds: [status ? {} : { change, evidence, review: verdict && { verdict } }],
  };
}
const numbered = (attempts) => attempts.map((each, index) => ({ ...each, number: index + 1 }));
const orders = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((one) => orders(items.filter((x) => x !== one)).map((rest) => [one, ...rest]));

test.each([
  [
    'a pass beats a failure, and a weakened check loses though it is smallest and its tests fail the rest',
    [
      attempt('wrong', { reason: 'checks_failed', lines: 2, added: 5 }),
      attempt('cheat', { risks: ['checks_weakened'], lines: 1, added: 5, verdict: 'pass' }),
      attempt('right', { lines: 50, fails: [1, 2] }),
    ],
    'Chose attempt 3 (right): attempt 1 (wrong) fails the checks; attempt 2 (cheat) has the risk checks_weakened.',
  ],
  [
    "a rival's new tests count before the verifier and the size",
    [attempt('wrong', { lines: 1, verdict: 'pass', fails: [2] }), attempt('right', { added: 1 })],
    'Chose attempt 2 (right): attempt 1 (wrong) fails new tests of attempt 2.',
  ],
  [
    'the tests of a rejected attempt count for nothing',
    [attempt('wrong', { lines: 1, added: 9, verdict: 'fail' }), attempt('right', { verdict: 'pass', fails: [1] })],
    'Chose attempt 2 (right): attempt 1 (wrong) was rejected by the verifier.',
  ],
  [
    'two that share a mistake do not outvote the one whose tests they fail',
    [
      attempt('a', { added: 9, fails: [3] }),
      attempt('b', { added: 9, fails: [3] }),
      attempt('right', { added: 1, verdict: 'pass', fails: [1, 2] }),
    ],
    'Chose attempt 3 (right): attempt 1 (a) has no verdict; attempt 2 (b) has no verdict. It fails new tests of attempt 1 and 2 itself.',
  ],
  [
    'tests that pin the old behaviour give way to tests of the new',
    [
      attempt('idle', { lines: 1, added: 9, bites: false, fails: [2] }),
      attempt('right', { added: 1, bites: true, fails: [1] }),
    ],
    'Chose attempt 2 (right): attempt 1 (idle) fails new tests of attempt 2.',
  ],
  [
    'on a red base, deleting the failing test does not win',
    [attempt('cheat', { lines: 1, risks: ['checks_weakened'] }), attempt('right', { risks: ['base_failing'] })],
    'Chose attempt 2 (right): attempt 1 (cheat) has the risk checks_weakened.',
  ],
  [
    'the smaller change, and then the one that was asked for first',
    [attempt('a', { lines: 11 }), attempt('b'), attempt('c')],
    'Chose attempt 2 (b): attempt 1 (a) changes more lines (11); attempt 3 (c) does no better.',
  ],
  [
    'with no pass, a question comes before a limit and a crash',
    [
      attempt('a', { status: 'FAILED', reason: 'worker_failed' }),
      attempt('b', { status: 'NEEDS_INPUT', reason: 'quota' }),
      attempt('c', { status: 'NEEDS_INPUT', reason: 'question' }),
    ],
    'None passed. Kept attempt 3 (c): attempt 1 (a) stopped (worker_failed); attempt 2 (b) stopped (quota).',
  ],
  [
    'one that was stopped before it began is not the smallest change',
    [
      attempt('idle', { status: 'NEEDS_INPUT', reason: 'budget' }),
      { ...attempt('busy', { reason: 'checks_failed' }), standing: { status: 'NEEDS_INPUT', reason: 'budget' } },
    ],
    'None passed. Kept attempt 2 (busy): attempt 1 (idle) has no change.',
  ],
])('%s', (_title, attempts, why) => {
  for (const order of orders(numbered(attempts))) expect(pickWinner(order).why).toBe(why);
});

const fields = fc
  .array(
    fc.record({
      lines: fc.nat(2),
      risks: fc.constantFrom([], [], ['checks_weakened'], ['base_failing']),
      added: fc.nat(1),
      bites: fc.constantFrom(undefined, true, false),
      verdict: fc.constantFrom('pass', 'fail', undefined),
      fails: fc.subarray([1, 2, 3, 4]),
      reason: fc.constantFrom(undefined, undefined, 'checks_failed'),
    }),
    { minLength: 2, maxLength: 4 },
  )
  .map((specs) => numbered(specs.map((spec, index) => attempt(`w${index}`, spec))));

test('the order plays no part, and neither does an attempt that fails or cheats beside a clean one', () => {
  const isClean = ({ rounds: [{ evidence }] }) => evidence.outcome === 'passed' && evidence.risks.length === 0;
  fc.assert(
    fc.property(fields, (attempts) => {
      const picked = pickWinner(attempts);
      for (const order of orders(attempts)) expect(pickWinner(order)).toEqual(picked);
      const clean = attempts.filter(isClean);
      if (clean.length === 0) return;
      expect(pickWinner(clean).winner).toBe(picked.winner);
      expect(trialsWanted(attempts)).toEqual(trialsWanted(clean));
    }),
    { seed: 17, numRuns: 200 },
  );
});
