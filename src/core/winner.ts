import type { Round } from '../../ledger/attempt.ts';
import type { Attempt } from '../../ledger/task.ts';
import { labelOf } from './attempts.ts';
import { resultOf } from './rounds.ts';
import { hasPassed } from './standing.ts';

type Attempts = readonly [Attempt, ...Attempt[]];

interface Criterion {
  /** Lower is better. `field` holds the attempts that no earlier criterion has put out. */
  cost(attempt: Attempt, field: readonly Attempt[]): number;
  /** Why an attempt lost by it, as the words after its name. */
  loss(attempt: Attempt, field: readonly Attempt[]): string;
}

const PASSING: Criterion = {
  cost(attempt) {
    const reason = attempt.standing?.reason;
    if (hasPassed({ attempts: [attempt] })) return 0;
    // Of the rest, whichever a person can bring furthest with the least.
    if (reason === 'no_checks' || reason === 'could_not_check') return 1;
    if (reason === 'question' || reason === 'plan_approval') return 2;
    if (reason === 'checks_failed') return 3;
    return attempt.standing?.status === 'NEEDS_INPUT' ? 4 : 5;
  },
  loss: ({ standing }) =>
    standing?.reason === 'checks_failed' ? 'fails the checks' : `stopped (${standing?.reason ?? standing?.status})`,
};

/** One that has done nothing would otherwise win as the smallest, and free of risks. */
const HAS_WORK: Criterion = { cost: (attempt) => (result(attempt).change?.files ? 0 : 1), loss: () => 'has no change' };

const FREE_OF_RISKS: Criterion = {
  // A weakening outweighs all else. Otherwise, on a failing base, deleting the failing test would be a way to win.
  cost: (attempt) => risksIn(attempt).length + (risksIn(attempt).includes('checks_weakened') ? 100 : 0),
  loss: (attempt) => `has the risk ${risksIn(attempt).join(', ')}`,
};

const OTHERS_TESTS: Criterion = {
  cost: (attempt, field) => faultedBy(attempt, field).length,
  loss(attempt, field) {
    const rivals = faultedBy(attempt, field).map(({ number }) => number);
    return `fails new tests of attempt ${rivals.join(' and ')}`;
  },
};

const VERIFIER: Criterion = {
  cost: (attempt) => ['pass', undefined, 'fail'].indexOf(result(attempt).review?.verdict),
  loss: (attempt) => (isRejected(attempt) ? 'was rejected by the verifier' : 'has no verdict'),
};

const SIZE: Criterion = {
  cost: linesOf,
  loss: (attempt) => `changes more lines (${linesOf(attempt)})`,
};

const ORDER_ASKED: Criterion = { cost: ({ number }) => number, loss: () => 'does no better' };

/** The best attempt by the evidence, and why in a line. The order of `attempts` and of their finishing plays no part. */
export function pickWinner(attempts: Attempts): { winner: Attempt; why: string } {
  const criteria = [PASSING, HAS_WORK, FREE_OF_RISKS, OTHERS_TESTS, VERIFIER, SIZE, ORDER_ASKED];
  const { field, losses } = narrow(attempts, criteria);
  const [winner = attempts[0]] = field;
  const verdict = hasPassed({ attempts: [winner] }) ? 'Chose' : 'None passed. Kept';
  const finalists = finalistsOf(attempts);
  const disputed = finalists.filter((rival) => fails(winner, rival, finalists)).map(({ number }) => number);
  const doubt = disputed.length > 0 ? ` It fails new tests of attempt ${disputed.join(' and ')} itself.` : '';
  return { winner, why: `${verdict} ${labelOf(winner)}: ${losses.join('; ')}.${doubt}` };
}

/** The runs that `pickWinner` still needs: of the tests of one finalist on the code of another. */
export function trialsWanted(attempts: Attempts): { code: Attempt; tests: Attempt }[] {
  const field = finalistsOf(attempts);
  return witnessesIn(field)
    .flatMap((tests) => field.flatMap((code) => (code === tests ? [] : { code, tests })))
    .filter(({ code, tests }) => !trialOf(code, tests));
}

function finalistsOf(attempts: Attempts): Attempt[] {
  return narrow(attempts, [PASSING, HAS_WORK, FREE_OF_RISKS]).field;
}

function narrow(attempts: Attempts, criteria: Criterion[]) {
  let field = attempts.toSorted((a, b) => a.number - b.number);
  const losses: string[] = [];
  for (const { cost, loss } of criteria) {
    const before = field;
    const least = Math.min(...before.map((attempt) => cost(attempt, before)));
    field = before.filter((attempt) => cost(attempt, before) === least);
    losses.push(...before.flatMap((each) => (field.includes(each) ? [] : `${labelOf(each)} ${loss(each, before)}`)));
  }
  return { field, losses };
}

/**
 * The rivals whose new tests it fails. A rival counts once, however many tests it wrote. Two that fail each other's
 * tests read the goal differently, and the tests cannot say who is right.
 */
function faultedBy(attempt: Attempt, field: readonly Attempt[]): Attempt[] {
  return field.filter((rival) => fails(attempt, rival, field) && !fails(rival, attempt, field));
}

function fails(code: Attempt, tests: Attempt, field: readonly Attempt[]): boolean {
  return witnessesIn(field).includes(tests) && trialOf(code, tests)?.outcome === 'failed';
}

/**
 * Those whose new tests count: nothing gives cause to doubt them. Tests that the old code passes too may pin the very
 * behaviour that was to change, so they count only where nobody has better ones, as in a refactoring.
 */
function witnessesIn(field: readonly Attempt[]): Attempt[] {
  const bites = (attempt: Attempt) => result(attempt).evidence?.newTestsFailWithoutChange;
  const witnesses = field.filter((attempt) => {
    const hasNewTests = Boolean(result(attempt).evidence?.tests?.added) || bites(attempt) !== undefined;
    const isDoubted =
      isRejected(attempt) || risksIn(attempt).some((kind) => ['checks_weakened', 'flaky'].includes(kind));
    return hasNewTests && hasPassed({ attempts: [attempt] }) && !isDoubted;
  });
  return witnesses.some(bites) ? witnesses.filter(bites) : witnesses;
}

function trialOf(code: Attempt, tests: Attempt) {
  return code.trials?.find(({ testsOf }) => testsOf === tests.number);
}

function isRejected(attempt: Attempt): boolean {
  return result(attempt).review?.verdict === 'fail';
}

function risksIn(attempt: Attempt): string[] {
  return [...new Set(result(attempt).evidence?.risks.map(({ kind }) => kind))];
}

function linesOf(attempt: Attempt): number {
  const { insertions = 0, deletions = 0 } = result(attempt).change ?? {};
  return insertions + deletions;
}

function result(attempt: Attempt): Round {
  return resultOf({ attempts: [attempt] });
}
