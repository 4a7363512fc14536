import { expect, test } from 'vitest';
import { TriangleError } from '../../src/base/errors.ts';
import { CloudPoller } from '../../src/providers/cloud-poller.ts';
import { julesProvider } from '../../src/providers/jules/provider.ts';
import { signal, withJules } from './jules/support.ts';

const OUTAGE = new TriangleError('unavailable', 'No network.');
const patch = { diff: 'a diff' };

/** Gives a poller these answers in turn, and the last one for ever. */
async function settle(deadline, ...answers) {
  let asked = 0;
  const poller = new CloudPoller({ env: { JULES_POLL_MS: '1' } }, signal, deadline);
  const state = await poller.untilSettled(julesProvider, async () => {
    const answer = answers[asked++] ?? answers.at(-1);
    if (answer instanceof Error) throw answer;
    return answer;
  });
  return { ...state, asked };
}

test('an outage is ridden out, and any other failure is thrown', async () => {
  const outages = Array(20).fill(OUTAGE);
  expect(await settle(Infinity, { phase: 'working' }, ...outages, { phase: 'done' })).toMatchObject({ phase: 'done' });
  await expect(settle(Infinity, new TriangleError('auth', 'No key.'))).rejects.toMatchObject({ code: 'auth' });
});

test('past the deadline the first answer is the last, and an outage gets ten more tries', async () => {
  expect(await settle(0, { phase: 'working', patch })).toEqual({ phase: 'working', patch, asked: 1 });
  expect(await settle(0, OUTAGE, OUTAGE, { phase: 'done' })).toEqual({ phase: 'done', asked: 3 });
  expect(await settle(0, OUTAGE)).toEqual({ phase: 'working', asked: 11 });
});

test('callers share one question until the next is due', async () => {
  const { jules, runtime, session } = await withJules();
  const record = await runtime.store.get(`jules-${(await session()).id}`);
  const poller = new CloudPoller({ ...runtime, env: { ...runtime.env, JULES_POLL_MS: '3600000' } }, signal);
  const heard = [...(await Promise.all([poller.poll(record), poller.poll(record)])), await poller.poll(record)];
  expect(heard.map(({ state }) => state.phase)).toEqual(['done', 'done', 'done']);
  expect(jules.count('get')).toBe(1);
});

test('what was heard last is kept through an outage', async () => {
  const { jules, runtime, session } = await withJules({ rounds: [{ files: { a: 'one\n' } }] });
  const record = await runtime.store.get(`jules-${(await session()).id}`);
  const poller = new CloudPoller(runtime, signal);
  await poller.poll(record);
  jules.fault({ on: 'get', status: 503, times: Infinity });
  await expect
    .poll(() => poller.poll(record))
    .toMatchObject({ outage: expect.stringContaining('503'), state: { patch: { diff: jules.sessions[0].patch } } });
});
