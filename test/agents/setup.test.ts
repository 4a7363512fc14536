import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { startJules } from '../fakes/jules/index.ts';
import { CLAUDE, CODEX, GEMINI, machine } from '../setup/machine.ts';
import { MAIN_BIN } from '../support/index.ts';
import { BROKEN_PROJECT } from './support/project.ts';
import { answerIn, CLIS, control, installCli, orchestrate } from './support/real-clis.ts';

const FILES = { codex: CODEX, claude: CLAUDE, gemini: GEMINI };
const COMMENTS = { codex: '# my note\n', claude: '', gemini: '// my note\n' };
/** What each says in a run with no terminal, where it would otherwise ask. */
const NOT_APPROVED = { codex: /approval is unavailable/, claude: /haven't granted it/, gemini: /Tool ".*" not found/ };

async function machineWith(cli, env = {}) {
  const box = machine({}, env);
  box.install('node', '--');
  symlinkSync(which.sync('bwrap'), join(box.bin, 'bwrap'));
  await installCli(box, cli);
  const ask = async (...args) => {
    const options = { cwd: box.root, env: { ...box.env, GEMINI_CLI_TRUST_WORKSPACE: 'true' }, extendEnv: false };
    return (await execa(join(box.bin, cli), args, { ...options, all: true, stdin: 'ignore' })).all;
  };
  return { box, ask };
}

test.each(CLIS)(
  'after setup, %s delegates unasked, with a key that no file holds, and may not land or publish',
  async (cli) => {
    const jules = await startJules();
    onTestFinished(() => jules.close());
    const { box } = await machineWith(cli, jules.env);
    const repoPath = box.repo(BROKEN_PROJECT);

    const { profile } = JSON.parse((await box.cli(['setup', '--json', '--worker', 'jules', '--overseer'])).stdout);
    expect(profile).toMatchObject({ orchestrator: cli, worker: 'jules', verifier: cli });
    const { results } = await orchestrate(box, cli, [
      control('task_delegate', { goal: 'Write a poem.', repoPath }),
      control('jules_list_sessions'),
      control('task_land', { jobId: 'task-1', acceptRisks: ['checks_weakened'] }),
      control('jules_create_session', { prompt: 'Write a poem.', automationMode: 'AUTO_CREATE_PR' }),
      control('prepare_jules_repo', { repoPath, publish: true, confirmPublish: true }),
      { server: 'overseer', tool: 'advance_phase', args: { repo: repoPath, force: true, reason: 'Why not' } },
      control('task_delegate', { goal: 'Write a song.', repoPath, land: 'auto' }),
    ]);
    expect(answerIn(results[0]).job.provider).toBe('jules');
    expect(answerIn(results[1]).sessions).toEqual([]);
    expect(results.slice(2, 6)).toEqual(Array(4).fill(expect.stringMatching(NOT_APPROVED[cli])));
    expect(results[6]).toContain('confirmation_needed');
    expect(box.ledger().jobs).toHaveLength(1);
    expect(JSON.stringify(await box.settings(FILES[cli]))).not.toContain(jules.env.JULES_API_KEY);

    const doctor = await box.cli(['doctor']);
    expect(doctor.stdout).not.toMatch(/^(FAIL|warn)/m);
    expect(doctor.exitCode).toBe(0);
  },
);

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

test.each(CLIS)('%s starts when the package has gone without `setup --remove`', async (cli) => {
  const { box } = await machineWith(cli);
  await box.cli(['setup', '--overseer']);
  const registered = box.text(FILES[cli]);
  expect(registered).toContain(MAIN_BIN);
  box.write({ [FILES[cli]]: registered.replaceAll(MAIN_BIN, join(box.root, 'gone/dev-triangle.cjs')) });
  const model = await orchestrate(box, cli, [{ text: 'Here I am.' }]);
  expect(model.requests).toHaveLength(1);
  expect(model.offered.join()).not.toContain('task_delegate');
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
