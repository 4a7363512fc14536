import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startJules } from '../fakes/jules/index.ts';
import { CLAUDE, CODEX, GEMINI, machine } from '../setup/machine.ts';
import { answerIn, CLIS, control, installCli, orchestrate } from './support/real-clis.ts';

const FILES = { codex: CODEX, claude: CLAUDE, gemini: GEMINI };
const COMMENTS = { codex: '# my note\n', claude: '', gemini: '// my note\n' };

async function machineWith(cli, env = {}) {
  const box = machine({}, env);
  box.install('node', '--');
  await installCli(box, cli);
  const ask = async (...args) => {
    const options = { cwd: box.root, env: { ...box.env, GEMINI_CLI_TRUST_WORKSPACE: 'true' }, extendEnv: false };
    return (await execa(join(box.bin, cli), args, { ...options, all: true, stdin: 'ignore' })).all;
  };
  return { box, ask };
}

test.each(CLIS)('after setup, %s calls a tool that needs approval and a key, which no file holds', async (cli) => {
  const jules = await startJules();
  onTestFinished(() => jules.close());
  const { box } = await machineWith(cli, jules.env);

  const { profile } = JSON.parse((await box.cli(['setup', '--json'])).stdout);
  expect(profile).toMatchObject({ orchestrator: cli, worker: 'jules', verifier: cli });
  const model = await orchestrate(box, cli, [control('jules_create_session', { prompt: 'Write a poem.' })]);
  expect(answerIn(model.results[0]).job.provider).toBe('jules');
  expect(box.ledger().jobs).toHaveLength(1);
  expect(box.text(FILES[cli])).not.toContain(jules.env.JULES_API_KEY);

  const doctor = await box.cli(['doctor']);
  expect(doctor.stdout).not.toMatch(/^(FAIL|warn)/m);
  expect(doctor.exitCode).toBe(0);
});

test.each(CLIS)('%s lists the server after setup and not after --remove, and keeps its own', async (cli) => {
  const { box, ask } = await machineWith(cli);
  const scope = cli === 'codex' ? [] : ['-s', 'user'];
  await ask('mcp', 'add', ...scope, 'my_docs', ...(cli === 'gemini' ? [] : ['--']), 'my-docs');
  box.write({ [FILES[cli]]: COMMENTS[cli] + box.text(FILES[cli]) });
  const before = box.text(FILES[cli]);

  const { changes } = JSON.parse((await box.cli(['setup', '--json'])).stdout);
  expect(await ask('mcp', 'list')).toMatch(/(?=.*my_docs)(?=.*dev_triangle)/s);
  expect(readFileSync(changes[1].backup, 'utf8')).toContain('my_docs');
  expect(JSON.parse((await box.cli(['setup', '--json'])).stdout).changes).toEqual([]);

  expect((await box.cli(['setup', '--remove'])).exitCode).toBe(0);
  // Claude Code keeps state of its own in that file.
  if (cli !== 'claude') expect(box.text(FILES[cli])).toBe(before);
  expect(await ask('mcp', 'list')).toMatch(/^(?=.*my_docs)(?!.*dev_triangle)/s);
});

test("Claude Code's own commands leave nothing for setup to write", async () => {
  const { box } = await machineWith('claude');
  // Our editor keeps this spacing, and Claude Code does not.
  box.write({ [CLAUDE]: '{"numStartups"   : 1}' });
  box.profile({ orchestrator: 'claude', worker: 'claude' });
  await box.cli(['setup']);
  expect(box.text(CLAUDE)).toBe(JSON.stringify(await box.settings(CLAUDE), null, 2));
  expect((await box.settings(CLAUDE)).mcpServers.dev_triangle.env).toEqual({ DEV_TRIANGLE_HOME: box.home });
});

test('Gemini CLI does not pass the reference to an unset key off as the key', async () => {
  const { box } = await machineWith('gemini');
  await box.cli(['setup', '--verifier', 'none', '--worker', 'jules']);
  const model = await orchestrate(box, 'gemini', [control('mcp_health_check')]);
  expect(answerIn(model.results[0]).jules.apiKeyPresent).toBe(false);
});
