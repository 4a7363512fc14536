import { expect, test } from 'vitest';
import { spendingText } from '../../src/base/spending.ts';
import { reached, unmeasured } from '../../src/core/budget.ts';
import { endedSince, spendingOf } from '../../src/core/spending.ts';
import { showingsOf, trackRecordsOf } from '../../src/core/track-record.ts';
import { withTurns } from '../../src/core/turns.ts';
import { taskRecord } from '../support/records.ts';

const agent = (name) => ({ name, kind: 'command', env: [] });
const PAID = { inputTokens: 90, outputTokens: 10, costUsd: 1 };
const turn = (more = {}) => ({ handoffId: 'h', role: 'worker', ending: 'finished', ms: 60_000, usage: PAID, ...more });
const round = (outcome, { risks = [], ...more } = {}) => ({
  handoffIds: ['h'],
  turns: [turn()],
  change: { files: 1 },
  evidence: outcome && { outcome, risks: risks.map((kind) => ({ kind })) },
  ...more,
});
const stopped = (ending) => ({ handoffIds: ['h'], turns: [turn({ ending, usage: undefined })] });
const attempt = (name, rounds, more = {}) => ({ worker: agent(name), rounds, ...more });
const task = (attempts, more = {}) => ({ ...taskRecord('task-1', more), timeline: [], attempts });

test.each([
  ['first_time', 'a pass', [round('passed')]],
  ['first_time', 'a pass with a red base', [round('passed', { risks: ['base_failing'] })]],
  ['first_time', 'a pass after a limit', [round('passed', { turns: [turn({ ending: 'quota' }), turn()] })]],
  ['first_time', 'a pass and a wish that failed', [round('passed'), round('checks_failed')]],
  ['repaired', 'a failure and a pass', [round('checks_failed'), round('passed')]],
  ['repaired', 'a rejection and a pass', [round('passed', { review: { verdict: 'fail' } }), round('passed')]],
  ['repaired', 'a crash and a pass', [round('passed', { turns: [turn({ ending: 'failed' }), turn()] })]],
  ['failed', 'weakened checks', [round('passed', { risks: ['checks_weakened'] })]],
  ['failed', 'a failure that a person mended', [round('checks_failed'), round('passed', { isByHand: true })]],
  ['failed', 'no change', [stopped('finished')]],
  ['failed', 'a timeout', [stopped('timed_out')]],
  [undefined, 'a limit', [stopped('quota')]],
  [undefined, 'a lost sign-in', [stopped('auth')]],
  [undefined, 'a cancel', [{ handoffIds: ['h'] }]],
  [undefined, 'a question', [{ ...stopped('finished'), asked: 'q' }]],
  [undefined, 'checks that could not run', [round('could_not_check')]],
])('%s is the result of %s', (result, _, rounds) => {
  expect(showingsOf([task([attempt('a', rounds)])])[0].result).toBe(result);
});

test("each attempt counts for its own worker, and neither a review nor an undo is a worker's", () => {
  const reviewed = round('passed', { turns: [turn(), turn({ role: 'verifier', usage: { costUsd: 50 } })] });
  const silent = round('checks_failed', { turns: [turn({ usage: undefined })] });
  const contest = [attempt('a', [silent, round('passed')]), attempt('b', [reviewed])];
  const [a, b, elsewhere] = trackRecordsOf(
    showingsOf([
      task(contest, { chosen: 2, status: 'LANDED', undoneBy: 'undo', verifier: agent('v') }),
      task([contest[1]], { taskId: 'task-1' }),
      task([attempt('b', [round('passed')])], { id: 'undo', origin: 'undo', status: 'LANDED' }),
      task([attempt('a', [stopped('quota')]), attempt('b', [round('passed')])], {
        chosen: 2,
        status: 'LANDED',
        undoneBy: 'x',
      }),
      task([attempt('a', [round('passed')])], { repoPath: '/code/other' }),
    ]),
  );
  expect(a).toMatchObject({
    worker: 'a',
    attempts: 2,
    passedFirstTime: { count: 0, of: 1 },
    landed: { count: 0, of: 1 },
  });
  expect(a).toMatchObject({ rounds: { mean: 2 }, seconds: { mean: 120 }, costUsd: { mean: undefined, unknown: 1 } });
  expect(b).toMatchObject({ attempts: 2, landed: { count: 2, of: 2 }, undone: { count: 1, of: 2 } });
  expect(b).toMatchObject({ seconds: { mean: 60 }, tokens: { mean: 100 }, costUsd: { mean: 1, of: 2, unknown: 0 } });
  expect(elsewhere).toMatchObject({ repoPath: '/code/other', attempts: 1 });
});

test('a task of the first release counts its repairs, and its one sum only where nobody reviewed', () => {
  const rounds = [{ handoffIds: [] }, round('passed', { turns: undefined, usage: PAID })];
  const old = (more) => showingsOf([task([attempt('a', rounds)], { request: { repairs: 1 }, ...more })])[0];
  expect(old({})).toMatchObject({ result: 'repaired', spending: PAID });
  expect(old({ verifier: agent('v') }).spending).toEqual({ tokensUnknownFor: ['a'], costUnknownFor: ['a'] });
});

test('what nobody reported is unknown, never free', () => {
  const textOf = (...attempts) => spendingText(spendingOf(task(attempts)));
  const tokensOnly = attempt('b', [round('passed', { turns: [turn({ usage: { inputTokens: 5 } })] })]);
  const paid = attempt('a', [round('passed')]);
  expect(textOf(attempt('a', [{ handoffIds: [] }]))).toBe('');
  expect(textOf(paid)).toBe('100 tokens · $1.00');
  expect(textOf(tokensOnly)).toBe('5 tokens · cost unknown');
  expect(textOf(paid, tokensOnly)).toBe('105 tokens · at least $1.00');
  expect(textOf(paid, attempt('cancelled', [{ handoffIds: ['h'] }]))).toBe('at least 100 tokens · at least $1.00');
  expect(textOf(attempt('cloud', [{ handoffIds: [] }], { session: { id: 's' } }))).toBe('usage unknown');

  const spending = spendingOf(task([paid, tokensOnly]));
  expect(reached('task', { usd: 1 }, spending)).toBe("The task's budget of $1.00 is reached, with $1.00 spent.");
  expect(reached('task', { usd: 1.01, tokens: 106 }, spending)).toBeUndefined();
  expect(unmeasured('day', { usd: 2 }, spending)).toEqual([
    expect.stringMatching(/cannot be measured for b, which reports no cost/),
  ]);
  expect(unmeasured('day', { usd: 2, tokens: 500 }, spending)).toEqual([]);
});

test("a day has only its own turns, each less the session's earlier count", () => {
  const run = (id, day, inputTokens) => ({
    id,
    launch: { role: 'worker' },
    lastRun: {
      finishedAt: `2026-12-${day}T12:00:00Z`,
      sessionId: 's',
      usageIsCumulative: true,
      usage: inputTokens && { inputTokens },
    },
  });
  const before = task([attempt('a', [{ handoffIds: ['1'] }, { handoffIds: ['2', '3'] }])]);
  const counted = withTurns(before, [run('1', 29, 100), run('2', 30, undefined), run('3', 30, 250)]);
  expect(counted.attempts[0].rounds.map(({ usage }) => usage.inputTokens)).toEqual([100, 150]);
  expect(spendingOf(counted, endedSince(counted, Date.parse('2026-12-30T00:00:00Z')))).toEqual({
    inputTokens: 150,
    costUnknownFor: ['a'],
  });
});
