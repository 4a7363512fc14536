import { expect, test } from 'vitest';
import { lostRunnersRest, oneAgentAtATime } from '../audit/team/leases.ts';

const lives = (handoff, home, ...times) => times.map((at) => ({ handoff, task: 'task', home, at }));
const frozen = (home, from, to) => ({ freezes: [{ home, from, to }] });

function overlaps({ lastSign = 20_100, witness = frozen('north', 1000, 20_000), record, hasLanded }) {
  const journal = [...lives('first', 'north', 0, lastSign), ...lives('second', 'south', 9000, 9500)];
  const records = new Map([['first', { status: 'CANCELLED', ...record }]]);
  return [...oneAgentAtATime({ journal, witness, records, git: () => (hasLanded ? 'commit' : '') })];
}

test('two agents of a task overlap only if the first was frozen, ends on waking and has no effect', () => {
  expect(overlaps({})).toEqual([]);
  expect(overlaps({ lastSign: 8999, witness: { freezes: [] } })).toEqual([]);
  const twoAtOnce = [expect.stringContaining('had two agents at once')];
  expect(overlaps({ witness: frozen('south', 1000, 20_000) })).toEqual(twoAtOnce);
  expect(overlaps({ witness: frozen('north', 9100, 20_000) })).toEqual(twoAtOnce);
  expect(overlaps({ lastSign: 23_000 })).toEqual(twoAtOnce);
  for (const effect of [
    { record: { status: 'COMPLETED' } },
    { record: { submittedResult: {} } },
    { hasLanded: true },
  ]) {
    expect(overlaps(effect)).toEqual(['first woke beside second, and its work on task counted']);
  }
});

test('a write or a push after the end of its lease is found', () => {
  const writes = [true, false].map((hasLease) => ({ id: 'task', writer: 'lease 1', hasLease }));
  const tables = { leases: [{ id: '1', name: 'north', ends: 5000 }], writes };
  const push = (at, writer = 'lease 1') => ({ at, writer, home: 'north' });
  const pushes = [push(4999), push(8100), push(12_000), push(0, 'other')];
  expect([...lostRunnersRest({ tables, pushes, witness: frozen('north', 2000, 8000) })]).toEqual([
    'task was written under the lost lease 1',
    'north pushed 7000 ms after it had lost its lease',
    'a push came from north, and from no supervisor',
  ]);
});
