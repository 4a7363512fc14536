import { expect, test } from 'vitest';
import { toldOnceAndTruly } from './audit/notifications.ts';

const task = (id, statuses, more) => ({
  ...{ id, after: [], notifies: true, status: Object.values(statuses).at(-1), ...more },
  timeline: Object.entries(statuses).map(([at, status]) => ({ at, status })),
});
const told = (event, id, status, at, heardAt = at) => ({ event, task: { id, status }, at, heardAt });

const tasks = [
  task('a', { 1: 'WORKING', 3: 'VERIFIED' }),
  task('b', { 2: 'WORKING', 5: 'FAILED' }),
  task('c', { 2: 'QUEUED' }, { after: ['a'] }),
];
const sound = [
  told('needs_you', 'a', 'VERIFIED', '3'),
  told('needs_you', 'b', 'FAILED', '5'),
  told('all_done', 'b', 'FAILED', '5'),
];
const judge = (notifications) => [...toldOnceAndTruly({ notifications, tasks, witness: { killed: [] } })];

test('the audit passes true notifications, and finds one that is repeated, untrue, early or missing', () => {
  expect(judge(sound)).toEqual([]);
  expect(judge([...sound, sound[0]])).toEqual(['needs_you for a at 3 was sent twice']);
  expect(judge([...sound, told('needs_you', 'a', 'VERIFIED', '1')])).toEqual([expect.stringContaining('it was not')]);
  expect(judge([...sound, told('all_done', 'a', 'VERIFIED', '3', '4')])).toEqual([expect.stringContaining('at work')]);
  expect(judge(sound.slice(0, 1))).toEqual(['nobody was told that b failed']);
});
