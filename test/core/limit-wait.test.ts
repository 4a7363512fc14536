import { afterEach, expect, test, vi } from 'vitest';
import { firstRevision, nextRevision, parseStored } from '../../ledger/stored.ts';
import { actionsOf } from '../../src/core/actions.ts';
import { waitsUntil } from '../../src/core/limit-wait.ts';
import { transition } from '../../src/core/transition.ts';
import { taskRecord } from '../support/records.ts';

const MINUTE = 60_000;
const inMinutes = (minutes) => ({ resetsAt: new Date(Date.now() + minutes * MINUTE).toISOString() });
afterEach(() => void vi.useRealTimers());

function life(given = {}) {
  vi.useFakeTimers({ toFake: ['Date'] });
  const worker = { name: 'a', kind: 'command', env: [] };
  let stored = firstRevision(taskRecord('task-1', { status: 'QUEUED', worker, notifies: true, ...given }), 1);
  const send = (event) => {
    stored = nextRevision(stored, transition(parseStored(stored), event));
    return parseStored(stored);
  };
  const meet = (limit) => {
    send({ type: 'started' });
    return send({ type: 'asked', reason: 'quota', detail: 'Limit', limit });
  };
  /** Returns the minutes that it waited, or the status in which it asks. */
  const sitOut = (limit) => {
    const task = meet(limit);
    if (task.status !== 'QUEUED') return task.status;
    const minutes = (Date.parse(waitsUntil(task)) - Date.now()) / MINUTE;
    vi.setSystemTime(waitsUntil(task));
    send({ type: 'limit_over' });
    return minutes;
  };
  return { send, meet, sitOut };
}

test('with no time given it backs off for a day, asks, and starts afresh on a reply', () => {
  const { send, sitOut } = life();
  const waits = Array.from({ length: 18 }, () => sitOut());
  expect(waits).toEqual([1, 5, 15, 30, 60, ...Array(12).fill(120), 'NEEDS_INPUT']);
  send({ type: 'reply' });
  expect(sitOut()).toBe(1);
});

test('a reset is believed, but not one that has passed, nor a near one twice', () => {
  const { sitOut } = life();
  expect([0.5, 0.5, 300].map((minutes) => sitOut(inMinutes(minutes)))).toEqual([0.5, 5, 300]);
  expect(life().sitOut(inMinutes(-10))).toBe(1);
});

test('it asks where waiting is no use', () => {
  expect(life().meet({ isOutOfCredit: true })).toMatchObject({ status: 'NEEDS_INPUT', reason: 'quota', untold: true });
  expect(life().sitOut(inMinutes(9 * 24 * 60))).toBe('NEEDS_INPUT');
  for (const awaited of [{ taskId: 'task-0' }, { origin: 'working_tree' }, { isOnBranch: true }])
    expect(life(awaited).sitOut(inMinutes(5))).toBe('NEEDS_INPUT');
});

test('a waiting task tells nobody, keeps its repairs, and takes a reply', () => {
  const { send, meet } = life({ request: { number: 1, step: 'WORKING', repairs: 1, catchUp: true } });
  const task = meet(inMinutes(60));
  expect([task.untold, task.request]).toEqual([undefined, { number: 1, step: 'WORKING', repairs: 1 }]);
  expect(actionsOf(task).map(({ name }) => name)).toEqual(['retry', 'reply', 'cancel']);
  const replied = send({ type: 'reply', message: 'Now' });
  expect(waitsUntil(replied)).toBeUndefined();
  expect(replied.attempts[0].rounds).toMatchObject([{ message: { text: 'Now' } }]);
});

test('a next worker comes before a wait', () => {
  const fallbacks = [{ worker: { name: 'b', kind: 'command', env: [] }, keys: [], isInCloud: false }];
  const { meet } = life({ fallbacks });
  const task = meet(inMinutes(60));
  expect([task.provider, waitsUntil(task)]).toEqual(['b', undefined]);
  expect(waitsUntil(meet())).toBe(inMinutes(1).resetsAt);
});
