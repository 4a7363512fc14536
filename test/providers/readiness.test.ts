import { expect, test } from 'vitest';
import { statusOf } from '../../src/providers/status.ts';
import { installAgy } from '../fakes/install-agy.ts';
import { machine } from '../setup/machine.ts';
import { configFor } from './run-agent.ts';

test.each([
  ['gemini', 'personal', /IneligibleTierError: Not for individuals.*no personal account/],
  ['gemini', 'expired', /invalid_grant/],
  ['gemini', 'strict', /admin\.secureModeEnabled forbids --approval-mode yolo/],
  ['codex', 'old', /refuses to start.*unknown option.*Update it/],
  ['claude', 'old', /refuses to start.*unknown option.*Update it/],
  ['codex', 'no-sandbox', /sandbox cannot start here \(bwrap: No permissions/],
])('%s is not ready when it is %s, and the cause is named', async (kind, state, problem) => {
  const status = await statusOf(configFor(kind), machine({ [kind]: state }).runtime());
  expect(status).toMatchObject({ state: 'not ready', problem: expect.stringMatching(problem) });
});

test('a mode of the profile is the one that is tried', async () => {
  const config = configFor('gemini', { args: ['--approval-mode', 'auto_edit'] });
  expect((await statusOf(config, machine({ gemini: 'strict' }).runtime())).state).toBe('ready');
});

test('when `agy models` fails for a reason other than the sign-in, that reason is given', async () => {
  const box = machine();
  installAgy(box, { modelsError: 'Error: dial tcp: lookup models.test: no such host' });
  const { state, signedIn, problem } = await statusOf(configFor('antigravity'), box.runtime());
  expect([state, signedIn]).toEqual(['not ready', undefined]);
  expect(problem).toMatch(/^`agy models` failed \(Error: dial tcp.*no such host\)/);
});

test('a program that cannot be asked is installed, and not ready', async () => {
  const status = await statusOf(configFor('command', { command: [process.execPath] }), machine().runtime());
  expect([status.state, status.ready]).toEqual(['installed', undefined]);
});

test.each(['codex', 'claude', 'gemini'])('%s is only installed when it does not answer in time', async (kind) => {
  const config = configFor(kind, { command: [process.execPath, '-e', 'setInterval(() => {}, 1000)', '--'] });
  expect((await statusOf(config, machine().runtime(), { timeoutMs: 50 })).state).toBe('installed');
});
