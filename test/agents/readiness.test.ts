import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { callingAgent } from '../../src/providers/proposal.ts';
import { statusOf } from '../../src/providers/status.ts';
import { configFor, runAgent } from '../providers/run-agent.ts';
import { GEMINI, machine } from '../setup/machine.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { answerIn, CLIS, control, installCli, orchestrate } from './support/real-clis.ts';

const REASON = 'This client is no longer supported for Gemini Code Assist for individuals.';
const ENABLE_ADMIN_CONTROLS = 45752213;

/** What Google's Code Assist service says of an account, by the call that is made. */
const ACCOUNTS = {
  personal: () => ({ ineligibleTiers: [{ reasonCode: 'UNSUPPORTED_CLIENT', reasonMessage: REASON }] }),
  strict: (call) =>
    ({
      listExperiments: { flags: [{ flagId: ENABLE_ADMIN_CONTROLS, boolValue: true }] },
      fetchAdminControls: { adminControlsApplicable: true, strictModeDisabled: false },
    })[call] ?? { currentTier: { id: 'standard-tier' }, cloudaicompanionProject: 'a-project' },
};

/** The real Gemini CLI, signed in with a Google account. The stand-in is its proxy too, and lets nothing through. */
async function geminiWith(account) {
  const service = createServer(({ url }, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify(ACCOUNTS[account](url.split(':')[1]))),
  ).on('connect', (_request, socket) => socket.end('HTTP/1.1 502 No\r\n\r\n'));
  await once(service.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void service.close());
  const url = `http://127.0.0.1:${service.address().port}`;
  const named = { GOOGLE_CLOUD_ACCESS_TOKEN: 'dummy-token', CODE_ASSIST_ENDPOINT: url };
  const box = machine({}, { ...named, GOOGLE_GENAI_USE_GCA: 'true', HTTPS_PROXY: url, NO_PROXY: '127.0.0.1' });
  box.install('node', '--');
  await installCli(box, 'gemini');
  box.write({ [GEMINI]: { ...(await box.settings(GEMINI)), security: { auth: { selectedType: 'oauth-personal' } } } });
  return { box, config: configFor('gemini', { env: Object.keys(named) }) };
}

test("a personal account is not ready in Gemini CLI, and a run ends as auth with Google's reason", async () => {
  const { box, config } = await geminiWith('personal');
  const said = expect.stringContaining(REASON);
  expect(await statusOf(config, box.runtime())).toMatchObject({ state: 'not ready', problem: said });
  expect(await runAgent(box, config)).toMatchObject({ ending: 'auth', detail: said });
});

test("an administrator's strict mode is found before a task, and named", async () => {
  const { box, config } = await geminiWith('strict');
  const problem = expect.stringContaining('admin.secureModeEnabled');
  expect(await statusOf(config, box.runtime())).toMatchObject({ state: 'not ready', problem });
});

test.each(CLIS)('%s is not ready with a flag that it does not take', async (cli) => {
  const box = sandbox();
  await installCli(box, cli);
  const status = await statusOf(configFor(cli, { args: ['--no-such-flag'] }), box.runtime());
  expect(status).toMatchObject({ state: 'not ready', problem: expect.stringMatching(/such.flag/) });
});

test('claude is ready with args of each form, and its model is asked nothing', async () => {
  const box = sandbox();
  const model = await installCli(box, 'claude');
  const args = ['--max-turns', '5', '--permission-mode', 'plan', '--debug', '--add-dir', box.root, box.bin];
  expect(await statusOf(configFor('claude', { args }), box.runtime())).toMatchObject({ state: 'ready' });
  await statusOf(configFor('claude', { args: ['--print', 'a stray word'] }), box.runtime());
  expect(model.said).toEqual([]);
});

test.each(CLIS)('%s is the worker when it is the one that calls, with no profile', async (cli) => {
  const box = machine(
    Object.fromEntries(['codex', 'claude'].filter((other) => other !== cli).map((other) => [other, 'signed-in'])),
  );
  box.install('node', '--');
  await installCli(box, cli);
  await box.cli(['setup', '--orchestrator', cli]);
  writeFiles(box.home, { 'profile.json': null });
  const { results } = await orchestrate(box, cli, [control('mcp_health_check')]);
  const { profile, roles } = answerIn(results[0]);
  expect([profile.source, roles.worker.provider]).toEqual(['default', cli]);
  expect(roles.verifier.provider).toBe(cli === 'codex' ? 'claude' : 'codex');
});

test.each(CLIS)('%s is known by the variables in its shell', async (cli) => {
  const box = sandbox();
  const model = await installCli(box, cli, [{ shell: 'env | cut -d= -f1' }]);
  await runAgent(box, configFor(cli));
  const env = Object.fromEntries(model.results[0].split(/\s+/).map((name) => [name, '1']));
  expect(callingAgent({ env })).toBe(cli);
});
