import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { antigravityConfig, commandLine, describeCli } from '../../../src/providers/antigravity/config.ts';
import { sandbox, writeFiles } from '../../support/index.ts';
import { configFor, describeJob } from '../run-agent.ts';

/** A machine whose only programs are these, which are never started. */
function machine(programs: string[], env = {}) {
  const box = sandbox(env);
  box.env.PATH = box.bin;
  const path = (name) => join(box.root, name);
  for (const name of programs) {
    writeFiles(box.root, { [name]: '' });
    chmodSync(path(name), 0o755);
  }
  const context = { env: box.env, untrustedFolders: [path('repo')] };
  const choose = (choices = {}, base = undefined) => antigravityConfig(choices, base, context);
  const dryRun = async (choices, job) => commandLine((await describeJob(box, await choose(choices), job)).run);
  return { box, path, choose, dryRun };
}

test('command picks an Antigravity binary, and no other program however it is named or reached', async () => {
  const { path, choose } = machine(['bin/agy', 'bin/other', 'opt/Antigravity-next', 'repo/agy', 'repo-2/agy']);
  symlinkSync(path('bin/other'), path('opt/agy'));
  symlinkSync(path('repo/agy'), path('opt/agy-from-repo'));
  symlinkSync(path('opt/Antigravity-next'), path('repo/agy-link'));

  for (const name of ['bin/agy', 'opt/Antigravity-next', 'repo-2/agy', 'opt/agy-not-installed']) {
    expect(await choose({ command: path(name) })).toMatchObject({ command: [path(name)] });
  }
  const refused = ['bin/other', 'opt/agy', 'repo/agy', 'repo/agy-to-come', 'opt/agy-from-repo', 'repo/agy-link'];
  for (const command of ['other', 'not-installed', ...refused.map(path)]) {
    await expect(choose({ command }), command).rejects.toMatchObject({ code: 'command_not_allowed' });
  }
});

test("the configured command is allowed under any name, and the profile's comes before the environment's", async () => {
  const { path, choose } = machine(['bin/mine', 'bin/wrapper'], { ANTIGRAVITY_COMMAND: 'mine' });
  expect(await choose({ command: path('bin/mine') })).toMatchObject({
    command: [path('bin/mine')],
    options: { executionStyle: 'prompt_arg' },
  });
  expect(await choose({}, configFor('antigravity', { command: ['wrapper', 'agy'], model: 'm' }))).toMatchObject({
    command: [path('bin/wrapper'), 'agy'],
    model: 'm',
    options: { executionStyle: 'agy_print' },
  });
});

test('promptArg is one bare flag, and the other choices are words that it knows', async () => {
  const { choose } = machine([]);
  expect(await choose({ promptArg: '--prompt', windowMode: 'Reuse' })).toMatchObject({
    options: { promptArg: '--prompt', windowMode: 'reuse' },
  });
  const bad = ['', '-', '--', 'run', '-p x', '--prompt=x', '-p\n', '-p;x'].map((promptArg) => ({ promptArg }));
  for (const choices of [...bad, { mode: '--wait' }, { windowMode: 'both' }, { executionStyle: 'shell' }]) {
    await expect(choose(choices)).rejects.toMatchObject({
      code: 'invalid_arguments',
      message: expect.stringContaining(Object.keys(choices)[0]),
    });
  }
});

test("agy is found in its installer's folder, and the editor's launcher is the last resort", async () => {
  const both = machine(['user/.local/bin/agy', 'bin/antigravity-ide']);
  expect(await describeCli(await both.choose(), both.box.env)).toMatchObject({
    available: true,
    command: both.path('user/.local/bin/agy'),
    commandKind: 'agy_print',
  });
  const editor = machine(['bin/antigravity-ide']);
  expect(await describeCli(await editor.choose(), editor.box.env)).toMatchObject({ commandKind: 'ide_chat' });
});

test('without the CLI, it says so and a dry run still shows the command line', async () => {
  const { box, path, choose, dryRun } = machine([]);
  expect(await describeCli(await choose(), box.env)).toMatchObject({
    available: false,
    checked: ['agy', path('user/.local/bin/agy')],
    note: expect.stringContaining('Antigravity CLI command was not found'),
  });
  const line = await dryRun({}, { role: 'verifier', timeoutSec: 90 });
  expect(line.slice(0, 3)).toEqual(['agy', '--add-dir', path('work')]);
  expect(line.join(' ')).toContain('--print-timeout 90s --disable-slash-commands --sandbox');
  expect(line.slice(-2)).toEqual(['--print', expect.stringContaining('HANDOFF_ID: handoff_1')]);
  expect(line).not.toContain('--dangerously-skip-permissions');
});

test('the ANTIGRAVITY_* variables apply unless an argument says otherwise', async () => {
  const { box, dryRun } = machine([], {
    ANTIGRAVITY_EXECUTION_STYLE: 'ide_chat',
    ANTIGRAVITY_CHAT_MODE: 'ask',
    ANTIGRAVITY_WINDOW_MODE: 'reuse',
    ANTIGRAVITY_PROMPT_ARG: '--task',
    ANTIGRAVITY_AGY_MODEL: 'fake-pro',
    ANTIGRAVITY_AGY_PRINT_TIMEOUT: '30m',
    ANTIGRAVITY_AGY_SKIP_PERMISSIONS: 'true',
  });
  const flags = async (choices) => (await dryRun(choices)).slice(1, -1).join(' ');
  expect(await flags({ executionStyle: 'auto' })).toBe('chat --mode ask --reuse-window');
  expect(await flags({ mode: 'agent', windowMode: 'new' })).toBe('chat --mode agent --new-window');
  expect(await flags({ executionStyle: 'prompt_arg' })).toBe('--task');
  expect(await flags({ executionStyle: 'agy_print' })).toMatch(
    /--print-timeout 30m --disable-slash-commands --dangerously-skip-permissions .*--model fake-pro --print$/,
  );
  box.env.ANTIGRAVITY_AGY_PRINT_TIMEOUT = 'soon';
  await expect(flags({ executionStyle: 'agy_print' })).rejects.toThrow('ANTIGRAVITY_AGY_PRINT_TIMEOUT');
});
