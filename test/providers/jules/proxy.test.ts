import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { redact } from '../../../src/base/redact.ts';
import { readProxy } from '../../../src/providers/cloud/proxy.ts';
import { delegated, NODE_PROJECT, released } from '../../support/tasks.ts';
import { withJules } from './support.ts';

const PASSWORD = ['rye', 'and/spelt'].join('@');
const LOGIN = Buffer.from(`baker:${PASSWORD}`).toString('base64');

/** The emulator behind a proxy that wants a password. The address that we are given is a closed port. */
async function behindProxy(answer = () => 200) {
  const setup = await withJules();
  const { env } = setup.box;
  const emulator = new URL(env.JULES_BASE_URL);
  const [tunnels, sockets] = [[], []];
  const proxy = createServer().on('connect', ({ url, headers }, client) => {
    tunnels.push(url);
    sockets.push(client.on('error', () => {}));
    const status = headers['proxy-authorization'] === `Basic ${LOGIN}` ? answer() : 407;
    client.write(`HTTP/1.1 ${status} So\r\n\r\n`);
    if (status === 200) pipeline(client, connect(emulator.port, emulator.hostname), client, () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    proxy.close();
  });
  const address = `127.0.0.1:${proxy.address().port}`;
  env.HTTP_PROXY = `http://baker:${encodeURIComponent(PASSWORD)}@${address}`;
  env.JULES_BASE_URL = `http://127.0.0.1:2${emulator.pathname}`;
  return { ...setup, env, emulator, address, tunnels };
}

test("a task's supervisor reaches Jules through the proxy, and stores nothing of its password", async () => {
  const { jules, box, tunnels } = await behindProxy();
  const repo = box.repo(NODE_PROJECT);
  jules.host(box, repo);
  const card = await delegated(await box.connect(), repo, { worker: 'jules', verifier: 'none' });
  expect(card.reason).toBe('plan_approval');
  expect(new Set(tunnels)).toEqual(new Set(['127.0.0.1:2']));
  await released(box, card.id);
  const logs = join(box.home, 'logs');
  const files = existsSync(logs) ? readdirSync(logs, { recursive: true, withFileTypes: true }) : [];
  const logged = files
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name)));
  const stored = [JSON.stringify(box.ledger()), ...logged].join();
  expect(stored).toContain(card.id);
  for (const form of [PASSWORD, encodeURIComponent(PASSWORD), LOGIN]) expect(stored).not.toContain(form);
});

test('a host in NO_PROXY is reached directly', async () => {
  const { env, emulator, call, tunnels } = await behindProxy();
  Object.assign(env, { JULES_BASE_URL: emulator.href, NO_PROXY: 'example.test, 127.0.0.1' });
  expect([(await call('list_sessions')).sessions, tunnels]).toEqual([[], []]);
});

test('a wrong password is tried once, and the error names only the variable', async () => {
  const { env, address, call, tunnels } = await behindProxy();
  env.HTTP_PROXY = `baker:wheat@${address}`;
  const { code, message } = await call('list_sessions').catch((error) => error);
  expect([code, tunnels.length]).toEqual(['auth', 1]);
  expect(message).toBe('The proxy wants a valid user and password (HTTP 407). Put them in HTTP_PROXY.');
});

test('a create that the proxy turned away is known not to have been sent', async () => {
  const { call, tunnels } = await behindProxy(() => 403);
  await expect(call('create_session', { prompt: 'x' })).rejects.toThrow(/proxy answered HTTP 403.*try again\.$/);
  expect(tunnels).toHaveLength(1);
});

test.each([
  [{ HTTPS_PROXY: 'a:1', HTTP_PROXY: 'b:1' }, 'https:', 'http://a:1/'],
  [{ HTTPS_PROXY: 'a:1', https_proxy: 'https://b:1' }, 'https:', 'https://b:1/'],
  [{ HTTPS_PROXY: ' ', HTTP_PROXY: 'b:1' }, 'https:', 'http://b:1/'],
  [{ HTTPS_PROXY: 'a:1' }, 'http:', undefined],
])('with %j, the proxy for %s is %s', (env, scheme, url) => {
  expect(readProxy(env, `${scheme}//127.0.0.1`)?.url).toBe(url);
});

test.each(['http://me:12#rye@a', 'http://me:rye/@a', 'http://me:rye%@a', 'ftp://me:rye@a'])(
  'the proxy %s is refused without being quoted',
  (HTTPS_PROXY) => {
    expect(() => readProxy({ HTTPS_PROXY }, 'https://127.0.0.1')).toThrow(/^HTTPS_PROXY must look like (?!.*rye)/);
  },
);

test('the form that a refusal asks for survives redaction', async () => {
  const refusal = async () => readProxy({ HTTPS_PROXY: 'socks5://a:1' }, 'https://127.0.0.1');
  expect(await refusal().catch(({ message }) => redact(message))).toContain('USER:PASSWORD@');
});
