import { expect, onTestFinished, test } from 'vitest';
import { VERSION } from '../../src/base/install.ts';
import { checkHealth } from '../../src/original/health/check.ts';
import { installAgy } from '../fakes/install-agy.ts';
import { startJules } from '../fakes/jules/index.ts';
import { machine } from '../setup/machine.ts';

test('mcp_health_check is small in the list, and has the fields of the original, the profile and the roles', async () => {
  const box = machine({ codex: 'signed-out' });
  const agy = installAgy(box);
  box.profile({ verifier: 'antigravity' });
  box.write({
    '.dev-triangle/jobs.json': { schemaVersion: 1, jobs: [{ id: 'a' }], handoffs: [{ id: 'b' }, { id: 'c' }] },
  });
  const { client, call } = await box.connect();
  const listed = (await client.listTools()).tools.find(({ name }) => name === 'mcp_health_check');
  expect(JSON.stringify(listed).length).toBeLessThanOrEqual(450);

  const health = await call('mcp_health_check');
  expect(health).toMatchObject({
    ready: false,
    server: { name: 'dev-triangle-mcp', version: VERSION },
    profile: { name: 'test', source: 'saved' },
    roles: {
      orchestrator: { provider: 'codex', ready: true },
      worker: { provider: 'codex', ready: false, signedIn: false, problem: expect.stringContaining('not signed in') },
      verifier: { provider: 'antigravity', ready: true },
    },
    jules: { apiKeyPresent: false },
    antigravity: { available: true, command: agy.command },
    ledger: { jobCount: 1, handoffCount: 2 },
  });
  expect(Object.keys(health.paths)).toEqual(['home', 'ledger', 'handoffs', 'results', 'patches']);
});

test('a broken ledger and a broken profile are named, and the rest still answers', async () => {
  const box = machine();
  box.write({ '.dev-triangle/jobs.json': '{ cut', '.dev-triangle/profile.json': '{ cut' });
  expect(await checkHealth({ includeJules: false }, box.runtime())).toMatchObject({
    ready: false,
    profile: { code: 'invalid_profile' },
    ledger: { code: 'ledger_damaged', error: expect.stringContaining('ledger repair') },
    paths: { home: box.home },
    antigravity: { available: false },
  });
});

test('Jules is called only when asked', async () => {
  const jules = await startJules();
  onTestFinished(() => jules.close());
  const box = machine({}, jules.env);
  box.profile({ worker: 'jules' });
  expect(await checkHealth({ includeJules: false }, box.runtime())).toMatchObject({
    ready: true,
    roles: { worker: { state: 'installed' } },
  });
  expect(jules.requests).toEqual([]);
  expect((await checkHealth({ includeJules: true }, box.runtime())).jules.reachable).toBe(true);
  box.env.JULES_API_KEY = 'another-key';
  expect(await checkHealth({ includeJules: true }, box.runtime())).toMatchObject({
    ready: false,
    jules: { apiKeyPresent: true, reachable: false, error: expect.stringContaining('JULES_API_KEY') },
  });
});

test('antigravityCommand picks only an Antigravity binary, and a worker is told that it cannot delegate', async () => {
  const box = machine({}, { DEV_TRIANGLE_HANDOFF: 'handoff-x' });
  expect(await checkHealth({ includeJules: false, antigravityCommand: 'git' }, box.runtime())).toMatchObject({
    antigravity: { available: false, code: 'command_not_allowed' },
    roles: { orchestrator: { ready: false } },
  });
});
