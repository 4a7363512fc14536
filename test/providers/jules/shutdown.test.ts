import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { isGoogle } from '../../../src/providers/jules/shutdown.ts';
import { until } from '../../support/index.ts';
import { FORCED } from '../../support/records.ts';
import { BAD_SUM, delegated, GOOD_SUM, NODE_PROJECT, released, settled } from '../../support/tasks.ts';
import { withJules } from './support.ts';

const GOOGLE = 'http://jules.googleapis.com/v1alpha';
const CLOSED = { code: 'service_closed', error: expect.stringMatching(/closed Jules.*`dev-triangle setup`/) };

/** Every request goes to a proxy on loopback, which answers for any host from the emulator. None leaves the machine. */
async function standInForGoogle(script) {
  const setup = await withJules(script);
  const { jules, box } = setup;
  const [hosts, sockets] = [[], []];
  const proxy = createServer().on('connect', ({ url }, client) => {
    hosts.push(url);
    sockets.push(client.on('error', () => {}));
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connect(new URL(jules.url).port, '127.0.0.1'), client, () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    proxy.close();
  });
  box.env.HTTP_PROXY = `http://127.0.0.1:${proxy.address().port}`;
  box.profile({ worker: 'jules' });
  const repoPath = box.repo(NODE_PROJECT);
  jules.host(box, repoPath);

  /** Makes the task one that was given to Google's own service. */
  async function moveToGoogle(id, more = () => ({})) {
    await released(box, id);
    await box.runtime().store.update(id, ({ launchSettings: old }) => {
      const launchSettings = { ...old, environment: { ...old.environment, JULES_BASE_URL: GOOGLE } };
      return { launchSettings, ...more(launchSettings) };
    });
  }
  return { ...setup, hosts, repoPath, moveToGoogle };
}

test.each([
  [undefined, true],
  [' ', true],
  ['https://JULES.googleapis.com.:443/v1beta/', true],
  ['https://jules.example.com/v1alpha', false],
  ['not an address', false],
])("JULES_BASE_URL %j is Google's: %s", (JULES_BASE_URL, expected) => {
  expect(isGoogle({ JULES_BASE_URL })).toBe(expected);
});

test('whatever would start work is refused before any request, with or without a key', async () => {
  const { box, hosts, repoPath } = await standInForGoogle();
  for (const JULES_API_KEY of [box.env.JULES_API_KEY, '']) {
    const server = await box.connect('control', { env: { JULES_BASE_URL: '', JULES_API_KEY } });
    for (const [tool, args] of Object.entries({
      task_delegate: { goal: 'Do it', repoPath },
      jules_create_session: { prompt: 'Do it' },
      jules_send_message: { session: '1', prompt: 'Go on' },
      jules_approve_plan: { session: '1' },
      prepare_jules_repo: { repoPath, publish: true, confirmPublish: true },
    })) {
      expect(await server.fail(tool, args), tool).toMatchObject(CLOSED);
    }
    expect((await server.call('mcp_health_check')).roles.worker).toMatchObject({ ready: false, problem: CLOSED.error });
    expect((await server.call('job_list')).jobs).toEqual([]);
  }
  expect(hosts).toEqual([]);
});

test('reads are still tried, a failure is explained, and a wait for a session ends', async () => {
  const { jules, box, hosts, session } = await standInForGoogle();
  const { id } = await session('AWAITING_PLAN_APPROVAL');
  const server = await box.connect('control', { env: { JULES_BASE_URL: GOOGLE } });
  expect((await server.call('jules_list_sessions')).sessions).toHaveLength(1);
  expect(hosts.at(-1)).toBe('jules.googleapis.com:80');
  expect(await settled(server, `jules-${id}`)).toMatchObject({ reason: 'failed', detail: CLOSED.error });

  const { code, error } = await server.fail('jules_get_session', { session: '404' });
  expect([code, error]).toEqual(['service_closed', expect.stringMatching(/closed Jules.*HTTP 404/)]);
  expect(error).not.toContain('Check the name');
  const before = jules.requests.length;
  expect((await server.call('job_cancel', { jobId: `jules-${id}` })).job.status).toBe('CANCELLED');
  expect(jules.requests).toHaveLength(before);
});

test('a task that waits for Jules ends, with the patch that the service still has', async () => {
  const { jules, box, repoPath, moveToGoogle } = await standInForGoogle({
    rounds: [{ files: { 'sum.js': GOOD_SUM } }],
  });
  const earlier = await box.connect();
  const [planned, finished] = [await delegated(earlier, repoPath), await delegated(earlier, repoPath)];
  await earlier.call('jules_approve_plan', { session: finished.session.id });
  await until(() => jules.sessions[1].state === 'COMPLETED');
  for (const { id } of [planned, finished]) await moveToGoogle(id);

  const writes = () => jules.requests.filter(({ method }) => method === 'POST').length;
  const before = writes();
  const server = await box.connect();
  expect(await settled(server, planned.id)).toMatchObject({
    status: 'FAILED',
    reason: 'service_closed',
    detail: CLOSED.error,
  });
  expect(await settled(server, finished.id)).toMatchObject({ status: 'VERIFIED' });
  expect(writes()).toBe(before);

  const keyless = await box.connect('control', { env: { JULES_API_KEY: '' } });
  await released(box, finished.id);
  expect((await keyless.call('task_land', { jobId: finished.id })).job.status).toBe('LANDED');
});

test('a running task whose key is gone ends too, and keeps the change that it had', async () => {
  const { box, repoPath, moveToGoogle } = await standInForGoogle({ rounds: [{ files: { 'sum.js': BAD_SUM } }] });
  const earlier = await box.connect();
  const { id } = await delegated(earlier, repoPath, { maxRepairs: 0 });
  await earlier.call('task_reply', { jobId: id, approvePlan: true });
  expect((await settled(earlier, id)).reason).toBe('checks_failed');
  await moveToGoogle(id);
  expect(await earlier.fail('task_reply', { jobId: id, message: 'Mend it' })).toMatchObject(CLOSED);

  await moveToGoogle(id, (supervision) => ({ status: 'WORKING', supervision, ...FORCED }));
  const card = await settled(await box.connect('control', { env: { JULES_API_KEY: '' } }), id);
  expect(card).toMatchObject({ status: 'FAILED', detail: expect.stringContaining('closed Jules') });
  expect(readFileSync(card.diff.patchPath, 'utf8')).toContain('a - b');
});
