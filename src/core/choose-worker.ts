import { plural } from '../base/plural.ts';
import type { Showing } from './track-record.ts';

/** Each result weighs this much less than the next, so a worker that has got better or worse is soon seen as it is. */
const FADING = 0.97;
/** A worker starts as if it had two good results: it gets a try, and one bad result does not end it. */
const HOPE = { score: 0.8, weight: 2 };
/** What a result in another repository weighs. It decides only until there are some here. */
const ELSEWHERE = 0.1;
/** About one task in this many goes to a worker that is not the best. */
const TRY_EVERY = 20;

/** One of `workers`, and why. `showings` are oldest first. A tie goes to the user's order. */
export function chooseWorker(workers: readonly [string, ...string[]], repoPath: string, showings: readonly Showing[]) {
  const here = showings.filter((showing) => showing.repoPath === repoPath);
  const elsewhere = showings.filter((showing) => showing.repoPath !== repoPath);
  const scoreOf = (worker: string) => {
    const [near, far] = [weighed(here, worker), weighed(elsewhere, worker)];
    const sum = HOPE.score * HOPE.weight + near.sum + ELSEWHERE * far.sum;
    return sum / (HOPE.weight + near.weight + ELSEWHERE * far.weight);
  };
  // Tasks that are still at work count here, so that a list of twenty does not all go to the one that is due.
  const idleFor = (worker: string) => here.length - 1 - here.findLastIndex((showing) => showing.worker === worker);
  const [best, rested] = [highest(workers, scoreOf), highest(workers, idleFor)];
  if (rested !== best && idleFor(rested) >= TRY_EVERY * (workers.length - 1)) {
    return { worker: rested, why: `it has had none of the last ${idleFor(rested)} attempts here` };
  }
  const recordOf = (worker: string) => `${worker} ${passesOf(here, worker) ?? 'untried'}`;
  if (workers.some((worker) => passesOf(here, worker))) {
    const lead = passesOf(here, best) ? 'it has done best here of late' : 'it is worth a try';
    return { worker: best, why: `${lead} (passed first time: ${workers.map(recordOf).join(', ')})` };
  }
  const far = elsewhere.filter(({ worker, result }) => result && workers.includes(worker)).length;
  const basis = far > 0 ? `so it went by ${plural(far, 'result')} elsewhere` : 'and it is first on your list';
  return { worker: best, why: `there is no record here yet, ${basis}` };
}

function highest([first, ...others]: readonly [string, ...string[]], measure: (worker: string) => number): string {
  return others.reduce((best, worker) => (measure(worker) > measure(best) ? worker : best), first);
}

function weighed(showings: readonly Showing[], worker: string) {
  let [sum, weight] = [0, 0];
  for (const { worker: whose, result, isUndone } of showings) {
    if (!result) continue;
    [sum, weight] = [sum * FADING, weight * FADING];
    if (whose !== worker) continue;
    sum += isUndone ? 0 : { first_time: 1, repaired: 0.5, failed: 0 }[result];
    weight += 1;
  }
  return { sum, weight };
}

function passesOf(showings: readonly Showing[], worker: string): string | undefined {
  const judged = showings.filter((showing) => showing.worker === worker && showing.result);
  const passes = judged.filter(({ result }) => result === 'first_time').length;
  return judged.length > 0 ? `${passes} of ${judged.length}` : undefined;
}
