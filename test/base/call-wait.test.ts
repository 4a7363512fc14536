import { expect, test } from 'vitest';
import { callWaitSec } from '../../src/base/call-wait.ts';

const waitWith = (limit, wanted) => callWaitSec({ DEV_TRIANGLE_MAX_WAIT_SEC: limit }, wanted);

test('a call waits for the shorter of what it wants and the limit, which is 240 s unless it is set', () => {
  expect([waitWith(' 50 ', 10), waitWith('50', 100)]).toEqual([10, 50]);
  expect([undefined, '', '$DEV_TRIANGLE_MAX_WAIT_SEC'].map((unset) => waitWith(unset))).toEqual([240, 240, 240]);
});

test.each(['50s', '0', '-1'])('the limit %j is refused, since the client would give up first', (limit) => {
  expect(() => waitWith(limit)).toThrow(/DEV_TRIANGLE_MAX_WAIT_SEC must be a number of seconds/);
});
