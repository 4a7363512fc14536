import { expect, test } from 'vitest';
import { chooseWorker } from '../../src/core/choose-worker.ts';
import { seededRandom } from '../chaos/random.ts';

const SEEDS = 200;
const HERE = '/code/app';
const showings = (worker, result, count = 1, more = {}) =>
  Array(count).fill({ worker, repoPath: HERE, result, ...more });

/**
 * How `auto` does in each task, as a share of what the best worker would have done, and averaged over the seeds. Each
 * worker passes with a fixed chance, which is `after` from task 51 on. Results arrive once `batch` tasks are delegated.
 */
function simulate(before, after, tasks, batch = 1) {
  const workers = before.map((_, index) => String(index));
  const shares = Array(tasks).fill(0);
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = seededRandom(seed, 'auto');
    const [record, results] = [[], []];
    for (let task = 0; task < tasks; task++) {
      const chances = task < 50 ? before : after;
      const { worker } = chooseWorker(workers, HERE, record);
      record.push({ worker, repoPath: HERE });
      results.push(random.between(0, 9999) < chances[worker] * 10_000 ? 'first_time' : 'failed');
      if (record.length % batch === 0) for (const [at, result] of results.entries()) record[at].result = result;
      shares[task] += chances[worker] / Math.max(...chances) / SEEDS;
    }
  }
  return (from, to) => shares.slice(from, to).reduce((sum, share) => sum + share) / (to - from);
}

test.each([
  [[0.5, 0.9]],
  [[0.9, 0.5]],
  [[0.6, 0.8]],
  [[0.3, 0.5]],
  [[0.3, 0.6, 0.9]],
  [[0.7, 0.75, 0.8]],
  [[0.2, 0.2, 0.8]],
  [[0.4, 0.5, 0.6, 0.85]],
])('with the chances %j, auto is within a tenth of the best worker after 50 tasks', (chances) => {
  const share = simulate(chances, chances, 100);
  expect(share(0, 50)).toBeGreaterThan(0.9);
  expect(share(50, 100)).toBeGreaterThan(0.9);
});

test('it also is when tasks are delegated ten at a time', () => {
  const chances = [0.3, 0.6, 0.9];
  expect(simulate(chances, chances, 100, 10)(50, 100)).toBeGreaterThan(0.9);
});

test.each([
  ['two change places', [0.9, 0.5], [0.5, 0.9]],
  ['the worse one improves unseen', [0.6, 0.3], [0.6, 0.9]],
  ['the last of three becomes the best', [0.9, 0.6, 0.3], [0.3, 0.6, 0.9]],
])('auto follows when %s', (_, before, after) => {
  const share = simulate(before, after, 100);
  expect(share(75, 100)).toBeGreaterThan(0.9);
});

test('it says why, and never leaves the list', () => {
  const choose = (...record) => chooseWorker(['a', 'b'], HERE, record.flat());
  expect(choose()).toEqual({ worker: 'a', why: 'there is no record here yet, and it is first on your list' });
  expect(choose(showings('c', 'first_time', 9), showings('a', 'failed', 2), showings('b', 'first_time', 3))).toEqual({
    worker: 'b',
    why: 'it has done best here of late (passed first time: a 0 of 2, b 3 of 3)',
  });
  expect(choose(showings('a', 'failed'))).toMatchObject({ worker: 'b', why: expect.stringContaining('b untried') });
  expect(choose(showings('a', 'first_time', 20))).toEqual({
    worker: 'b',
    why: 'it has had none of the last 20 attempts here',
  });
  expect(choose(showings('a', 'failed', 3, { repoPath: '/other' }))).toEqual({
    worker: 'b',
    why: 'there is no record here yet, so it went by 3 results elsewhere',
  });
});

test('an undone change counts against its worker, and an attempt that was never judged does not', () => {
  expect(chooseWorker(['a', 'b'], HERE, showings('a', 'first_time', 1, { isUndone: true })).worker).toBe('b');
  expect(chooseWorker(['a', 'b'], HERE, showings('a', undefined, 5)).worker).toBe('a');
});
