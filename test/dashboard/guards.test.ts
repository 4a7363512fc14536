import { once } from 'node:events';
import { Server } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sandbox } from '../support/index.ts';
import { handoff, serve } from './support.ts';

const DATA_ROUTES = [
  ...['jobs', 'jobs/a', 'phases', 'changes', 'digest', 'workers', 'tasks/new'].map((path) => ['GET', `/api/${path}`]),
  ...['land', 'tasks', 'digest'].map((path) => ['POST', `/api/${path}`]),
  ...['log', 'patch', 'report', 'checks/0/log', 'files', 'files/0'].map((part) => ['GET', `/api/jobs/a/${part}`]),
  ...['reply', 'land', 'cancel', 'undo'].map((action) => ['POST', `/api/jobs/a/${action}`]),
];

async function withOpenHandoff() {
  const ui = await serve(sandbox());
  await ui.store.create(handoff('a', { status: 'READY', title: 'private title' }));
  return ui;
}

test('it listens on loopback alone', async () => {
  const listen = vi.spyOn(Server.prototype, 'listen');
  onTestFinished(() => listen.mockRestore());
  await serve(sandbox());
  expect(listen.mock.contexts.map((server) => server.address().address)).toEqual(['127.0.0.1']);
});

test('every data route refuses a missing token, a wrong one, and that of another run', async () => {
  const [ui, other] = await Promise.all([withOpenHandoff(), serve(sandbox())]);
  const attempts = [{}, { authorization: 'Bearer ' }, { authorization: `Bearer ${ui.token}0` }, other.authorized];
  for (const [method, path] of DATA_ROUTES) {
    for (const headers of attempts) {
      expect(await ui.send(method, path, { headers }), path).toMatchObject({
        status: 401,
        body: { code: 'unauthorized' },
      });
    }
  }
  expect((await ui.store.get('a')).status).toBe('READY');
  expect(await ui.post('/api/jobs/a/cancel')).toEqual({ id: 'a', status: 'CANCELLED' });
});

test('a foreign Host or Origin is refused even with the token, for the page too', async () => {
  const ui = await withOpenHandoff();
  const foreign = [
    ...[`example.com:${ui.port}`, `localhost.example.com:${ui.port}`, '127.0.0.1'].map((host) => ({
      host,
    })),
    ...['https://example.com', 'null', 'http://127.0.0.1:1', `https://127.0.0.1:${ui.port}`].map((origin) => ({
      origin,
    })),
  ];
  for (const [method, path] of [['GET', '/'], ['OPTIONS', '/api/jobs'], ...DATA_ROUTES]) {
    for (const header of foreign) {
      const { status, headers } = await ui.send(method, path, { headers: { ...ui.authorized, ...header } });
      expect([status, headers['access-control-allow-origin']], JSON.stringify(header)).toEqual([403, undefined]);
    }
  }
  expect((await ui.store.get('a')).status).toBe('READY');
  const own = { ...ui.authorized, host: `localhost:${ui.port}`, origin: `http://localhost:${ui.port}` };
  expect((await ui.send('GET', '/api/jobs', { headers: own })).status).toBe(200);
});

test('the page holds no data, comes under a strict policy, and is all that is served without the token', async () => {
  const ui = await withOpenHandoff();
  for (const path of ['/', '/page.js', '/page.css', '/icon.svg']) {
    const { status, headers, raw } = await ui.send('GET', path, { headers: {} });
    expect(status).toBe(200);
    expect(raw).not.toMatch(new RegExp(`private title|${ui.token}`));
    expect(headers).toMatchObject({ 'x-content-type-options': 'nosniff', 'referrer-policy': 'no-referrer' });
    expect(headers['content-security-policy']).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|https?:|data:/);
  }
  for (const path of ['/../../package.json', '//page.js']) {
    expect((await ui.send('GET', path)).status).toBe(404);
  }
});

test('a request that is too large or malformed is told why, and changes nothing', async () => {
  const ui = await withOpenHandoff();
  const refusal = async (...args) => {
    const { status, body } = await ui.send(...args);
    return `${status} ${body.code}: ${body.error}`;
  };
  const cancel = (body) => refusal('POST', '/api/jobs/a/cancel', { body });
  expect(await cancel(' '.repeat(2 ** 20 + 1))).toMatch(/^413 too_large: .*1 MiB/);
  const inChunks = (body) => ({ body, headers: { ...ui.authorized, 'transfer-encoding': 'chunked' } });
  expect(await refusal('POST', '/api/jobs/a/cancel', inChunks(' '.repeat(2 ** 20 + 1)))).toMatch(/^413 too_large/);
  expect(await refusal('POST', '/api/jobs/a/cancel', inChunks({ force: true }))).toMatch(/^400 .*force/);
  expect(await cancel('{')).toMatch(/^400 invalid_arguments: .*JSON object/);
  expect(await cancel({ force: true })).toMatch(/^400 invalid_arguments: Unknown argument.*force/);
  expect(await refusal('GET', '/api/jobs/a/cancel')).toMatch(/^405 wrong_method: .*POST/);
  expect(await refusal('GET', '/api/jobs?limit=-1')).toMatch(/^400 invalid_arguments: .*limit/);
  expect(await refusal('GET', '/%2e%2e/dev-triangle.cjs')).toMatch(/^400 invalid_arguments: .*malformed/);
  expect(await refusal('GET', '/', { headers: { host: 'not a host' } })).toMatch(/^400 .*malformed/);
  expect(await refusal('GET', '/api/jobs/%E0')).toMatch(/^404 not_found/);
  expect(await refusal('GET', '/api/jobs/b')).toMatch(/^404 not_found/);
  expect((await ui.store.get('a')).status).toBe('READY');
});

test('the command prints its address, explains a port that it cannot have, and ends cleanly', async () => {
  const box = sandbox();
  const first = box.cli(['ui', '--json']);
  const { url, port } = JSON.parse((await once(first.stdout, 'data'))[0]);
  expect(url).toMatch(new RegExp(`^http://127\\.0\\.0\\.1:${port}/\\?token=[0-9a-f]{48}$`));
  expect(await (await fetch(url)).text()).toContain('<title>Dev Triangle</title>');

  const [taken, mistyped] = await Promise.all([`${port}`, 'http'].map((value) => box.cli(['ui', '--port', value])));
  expect(taken).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`Port ${port} is in use`) });
  expect(mistyped).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('whole number') });
  first.kill('SIGINT');
  expect((await first).exitCode).toBe(0);
});
