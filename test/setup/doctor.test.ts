import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadProfile } from '../../src/providers/profile.ts';
import { diagnose } from '../../src/setup/doctor/doctor.ts';
import { checkRegistrations } from '../../src/setup/doctor/registrations.ts';
import { installAgy } from '../fakes/install-agy.ts';
import { MAIN_BIN, REPORT_BIN } from '../support/index.ts';
import { AGY, AGY_RULES, CODEX, machine } from './machine.ts';

const node = (...args) => ({ command: process.execPath, args });
const failures = (checks) => checks.filter(({ status }) => status === 'fail');

async function registrations(box) {
  return checkRegistrations(await loadProfile(box.runtime()), box.runtime());
}

test('doctor says what to install, passes with one agent, and checks what setup registered', async () => {
  const bare = await machine().cli(['doctor']);
  expect([bare.exitCode, bare.stdout]).toEqual([
    1,
    expect.stringMatching(/FAIL +worker +No agent.*Fix: Install Codex/s),
  ]);
  const box = machine({ codex: 'signed-in' });
  const before = await box.cli(['doctor']);
  expect(before.exitCode).toBe(0);
  expect(before.stdout).toMatch(/ok +codex \(worker, verifier\) +Ready/);
  expect(before.stdout).toMatch(/warn +clients +No client.*\n +Fix: .*`dev-triangle setup`/);
  expect(before.stdout).not.toMatch(/jules/i);

  installAgy(box, { registered: false });
  await box.setup();
  const after = await box.cli(['doctor', '--json']);
  const { ok, checks, notes } = JSON.parse(after.stdout);
  expect(notes.join()).toMatch(/consumer sign-ins.*API key.*--verifier/);
  expect([after.exitCode, ok]).toEqual([0, true]);
  expect(checks.filter(({ status }) => status === 'ok').map(({ name }) => name)).toEqual([
    ...['control plane', 'report server', 'ledger', 'git', 'profile', 'antigravity (verifier)', 'codex (worker)'],
    ...['Codex: dev_triangle', 'Antigravity: dev-triangle-report', 'Antigravity: other servers'],
  ]);
});

test('a damaged ledger, a bad profile and a missing git are all reported at once, each with its fix', async () => {
  const box = machine();
  box.env.PATH = join(box.root, 'empty');
  box.write({ '.dev-triangle/jobs.json': '{ cut' });
  box.profile({ worker: 'codx' });
  const { ok, checks } = await diagnose(box.runtime());
  expect(ok).toBe(false);
  expect(failures(checks)).toMatchObject([
    { name: 'ledger', fix: expect.stringContaining('ledger repair') },
    { name: 'git', fix: expect.stringContaining('Install') },
    { name: 'profile', detail: expect.stringContaining('allowed: jules'), fix: expect.stringContaining('Correct') },
  ]);
});

describe('a registration fails when', () => {
  test.each([
    ['it is the Python program', { command: 'python', args: ['server.py'] }, /another program: python server\.py/],
    ['its package has gone', node(join('gone', 'dev-triangle.cjs'), 'mcp'), /Cannot find module/],
    ['its Node has gone', { command: join('gone', 'node'), args: [MAIN_BIN, 'mcp'] }, /could not be started/],
    ['it is switched off', { ...node(MAIN_BIN, 'mcp'), enabled: false }, /switched off/],
    ['the client would drop a key', node(MAIN_BIN, 'mcp'), /does not pass on JULES_API_KEY/],
  ])('%s', async (_, entry, detail) => {
    const box = machine({}, { JULES_API_KEY: 'some-key' });
    box.profile({});
    const lines = Object.entries({ ...entry, env_vars: ['DEV_TRIANGLE_HOME'] }).map(
      ([k, v]) => `${k} = ${JSON.stringify(v)}`,
    );
    box.write({ [CODEX]: ['[mcp_servers.dev_triangle]', ...lines].join('\n') });
    expect(await registrations(box)).toMatchObject([{ status: 'fail', detail: expect.stringMatching(detail) }]);
  });

  test('the report server writes to another home folder', async () => {
    const box = machine();
    const entry = { ...node(REPORT_BIN), env: { DEV_TRIANGLE_HOME: join(box.root, 'elsewhere') } };
    box.profile({ orchestrator: 'other', verifier: 'antigravity' });
    box.write({ [AGY]: { mcpServers: { 'dev-triangle-report': entry } } });
    expect(failures(await registrations(box))).toMatchObject([{ detail: expect.stringContaining('elsewhere') }]);
  });

  test('agy lacks its rule, or has the control plane under any name', async () => {
    const box = machine();
    box.profile({ orchestrator: 'other', verifier: 'antigravity' });
    const servers = { 'dev-triangle-report': node(REPORT_BIN), docs: { command: 'docs' }, boss: node(MAIN_BIN, 'mcp') };
    box.write({
      [AGY]: { mcpServers: servers },
      [AGY_RULES]: { permissions: { allow: ['mcp(dev-triangle-report)'] } },
    });
    expect(failures(await registrations(box))).toMatchObject([
      { detail: expect.stringContaining('allow rule is missing') },
      {
        detail: expect.stringMatching(/docs, boss.*boss is the control plane/),
        fix: expect.stringContaining('Delete'),
      },
    ]);
  });
});
