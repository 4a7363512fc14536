import { once } from 'node:events';
import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { JulesClient } from '../../../src/providers/jules/client.ts';
import { until } from '../../support/index.ts';
import { signal, withJules } from './support.ts';

const never = () => new Promise(() => {});

async function serve(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}/v1alpha`;
}

describe.each([
  { status: 503, when: 'before' },
  { status: 503, when: 'after' },
  { drop: true, when: 'before', times: 2 },
  { drop: true, when: 'after' },
  { status: 429, when: 'before', times: 3 },
])('after the fault %j', (fault) => {
  test('there is one session, one approval and one message', async () => {
    const { jules, call, session } = await withJules();
    for (const on of ['create', 'approve', 'message']) jules.fault({ on, ...fault });
    const { id } = await session('AWAITING_PLAN_APPROVAL');
    await call('approve_plan', { session: id });
    await call('send_message', { session: id, prompt: 'More' });
    expect(jules.sessions).toMatchObject([{ approvals: 1, messages: [expect.stringMatching(/^More/)] }]);
  });
});

test('a create that timed out is not sent again, and the same call later finds its session', async () => {
  const { jules, call, runtime } = await withJules();
  runtime.env.JULES_TIMEOUT_SEC = '0.2';
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  jules.fault({ on: 'create', stall: () => held });
  await expect(call('create_session', { prompt: 'Slow' })).rejects.toThrow(/may have arrived/);
  Object.assign(runtime.env, { JULES_TIMEOUT_SEC: '60', JULES_POLL_MS: '200' });

  const looks = jules.count('list');
  const retry = call('create_session', { prompt: 'Slow' });
  await until(() => jules.count('list') > looks);
  release();
  expect((await retry).session.id).toBe(jules.sessions[0].id);
  expect(jules.count('create')).toBe(1);
});

test('equal calls are two sessions once the first has been answered', async () => {
  const { session } = await withJules();
  expect((await session()).id).not.toBe((await session()).id);
});

test('while the outcome cannot be looked up, nothing is sent again', async () => {
  const { jules, call } = await withJules();
  jules.fault({ on: 'create', status: 500, when: 'after' });
  jules.fault({ on: 'list', status: 503, times: 8 });
  const create = () => call('create_session', { prompt: 'x', requestKey: 'k' });
  for (const _ of [1, 2]) await expect(create()).rejects.toMatchObject({ code: 'unavailable' });
  expect((await create()).job.requestKey).toBe('k');
  expect(jules.count('create')).toBe(1);
});

test('a session that was archived before its create is repeated is found, not created again', async () => {
  const { jules, call } = await withJules();
  jules.fault({ on: 'create', status: 500, when: 'after' });
  jules.fault({ on: 'list', status: 503, times: 4 });
  const create = () => call('create_session', { prompt: 'x', requestKey: 'k' });
  await expect(create()).rejects.toMatchObject({ code: 'unavailable' });
  jules.sessions[0].setArchived(true);
  expect((await create()).session.id).toBe(jules.sessions[0].id);
  expect(jules.count('create')).toBe(1);
});

test('a server killed during a create leaves one session, which the next server returns', async () => {
  const { jules, box, call } = await withJules();
  jules.fault({ on: 'create', when: 'after', stall: never });
  const args = { prompt: 'x', requestKey: 'k' };
  const server = await box.connect();
  const lost = server.call('jules_create_session', args).catch(() => 'lost');
  await until(() => jules.sessions.length === 1);
  process.kill(server.pid, 'SIGKILL');
  expect(await lost).toBe('lost');
  expect((await call('create_session', args)).session.id).toBe(jules.sessions[0].id);
  expect([jules.sessions.length, box.ledger().jobs.length]).toEqual([1, 1]);
});

test('activities that answer 404 after a create are retried, within a bound, with no second session', async () => {
  const { jules, call, session } = await withJules({ notFoundReads: 2 });
  const created = await session();
  expect((await call('list_activities', { session: created.id })).activities).not.toEqual([]);
  expect([jules.count('activities'), jules.sessions.length]).toEqual([3, 1]);
  created.notFoundReads = 100;
  await expect(call('list_activities', { session: created.id })).rejects.toMatchObject({ code: 'unavailable' });
  await expect(call('list_activities', { session: '1' })).rejects.toMatchObject({ code: 'not_found' });
  expect(jules.count('activities')).toBe(3 + 6 + 1);
});

test.each([
  [{ status: 503 }, 'unavailable', 4],
  [{ drop: true }, 'unavailable', 4],
  [{ status: 429 }, 'unavailable', 4],
  [{ status: 429, headers: { 'retry-after': '3600' } }, 'unavailable', 1],
  [{ status: 401 }, 'auth', 1],
  [{ status: 400 }, 'jules_rejected', 1],
])('a read that keeps meeting %j fails as %s after %i tries', async (fault, code, tries) => {
  const { jules, call } = await withJules();
  jules.fault({ on: 'list', times: 100, ...fault });
  await expect(call('list_sessions')).rejects.toMatchObject({ code });
  expect(jules.count('list')).toBe(tries);
});

test('a failed precondition on create reads as capacity, and the same key works once there is room', async () => {
  const { jules, call } = await withJules();
  jules.capacity = 0;
  const create = () => call('create_session', { prompt: 'x', requestKey: 'k' });
  await expect(create()).rejects.toMatchObject({
    code: 'quota',
    message: expect.stringMatching(/probably at capacity/),
  });
  jules.capacity = 1;
  await create();
  expect([jules.count('create'), jules.count('list')]).toEqual([2, 0]);
});

test('field violations are shown', async () => {
  const { box } = await withJules();
  const create = new JulesClient(box.env, signal).createSession({ prompt: 'x', automationMode: 'MANUAL' });
  await expect(create).rejects.toThrow('session.automation_mode: Invalid value "MANUAL"');
});

test('a redirect is not followed, so the key goes nowhere else', async () => {
  const { jules, call } = await withJules();
  const seen = [];
  const location = await serve((request, response) => response.end(`${seen.push(request.url)}`));
  jules.fault({ on: 'list', status: 307, headers: { location } });
  await expect(call('list_sessions')).rejects.toThrow(/redirect/);
  expect(seen).toEqual([]);
});

test('a cancelled call ends at once', async () => {
  const { jules, call } = await withJules();
  const cancel = new AbortController();
  jules.fault({ on: 'list', stall: () => never(cancel.abort(new Error('cancelled'))) });
  await expect(call('list_sessions', {}, { signal: cancel.signal })).rejects.toThrow('cancelled');
});

test('a page over the byte cap is asked for again, shorter', async () => {
  const sizes = [];
  const url = await serve((request, response) => {
    sizes.push(new URL(request.url, url).searchParams.get('pageSize'));
    response.end(sizes.length === 1 ? Buffer.alloc(33 * 2 ** 20) : '{"sessions": [{"id": "1"}]}');
  });
  const { call } = await withJules({}, { JULES_BASE_URL: url });
  expect([(await call('list_sessions')).sessions.length, sizes]).toEqual([1, ['20', '3']]);
});

test.each([
  ['<html>Sign in</html>', /not JSON/],
  ['{"activities": "none"}', /cannot be read/],
  ['{"nextPageToken": "same"}', /does not come to an end/],
])('the reply %s is an error, not an empty result', async (body, message) => {
  const { call } = await withJules({}, { JULES_BASE_URL: await serve((_request, response) => response.end(body)) });
  await expect(call('save_latest_patch', { session: '1' })).rejects.toThrow(message);
});

test.each([
  [{ JULES_API_KEY: '' }, /JULES_API_KEY is not set/],
  [{ JULES_API_KEY: 'two\nlines' }, /Copy the key again/],
  [{ JULES_BASE_URL: 'localhost/v1alpha' }, /JULES_BASE_URL must look like/],
  [{ JULES_TIMEOUT_SEC: '1m' }, /JULES_TIMEOUT_SEC must be a number/],
])('the setting %j is explained', async (env, message) => {
  const { call } = await withJules({}, env);
  await expect(call('list_sources')).rejects.toThrow(message);
});

test('a retry clears the lock of a sender that was killed after its session was recorded', async () => {
  const { box, call } = await withJules();
  const create = () => call('create_session', { prompt: 'x', requestKey: 'k' });
  await create();
  const folder = join(box.home, 'jules-receipts');
  const receipts = readdirSync(folder);
  mkdirSync(join(folder, `${receipts[0]}.lock`));
  utimesSync(join(folder, `${receipts[0]}.lock`), 0, 0);
  await create();
  expect(readdirSync(folder)).toEqual(receipts);
});
