import { copyFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { agyFiles } from '../../../src/providers/antigravity/files.ts';
import { installAgy } from '../../fakes/install-agy.ts';
import { sandbox, until } from '../../support/index.ts';
import { configFor, describeJob, runAgent } from '../run-agent.ts';

function given(script) {
  const box = sandbox();
  const agy = installAgy(box, script);
  const run = (options, command = agy.command) =>
    runAgent(box, configFor('antigravity', { command: [command] }), options);
  return { box, agy, run };
}

test('a denied report call is no pass, and the missing allow rule is named', async () => {
  const { box, run } = given({ steps: [{ report: {} }], allowed: false });
  const { ending, exitCode, detail } = await run();
  expect({ ending, exitCode }).toEqual({ ending: 'refused', exitCode: 0 });
  expect(detail).toContain('Add mcp(dev-triangle-report/complete_dev_triangle_handoff) to permissions.allow');
  expect(detail).toContain(agyFiles(box.env).settings);
});

test('agy runs commands in its sandbox, and may write to the mailbox only when it has no report server', async () => {
  const { box, run } = given([{ run: 'git --version' }, { resultFile: true }]);
  const { ending, run: job } = await run({ role: 'verifier' });
  expect(ending).toBe('finished');
  expect(readFileSync(job.resultPath, 'utf8')).toContain('git --version exited with 0');

  installAgy(box, { registered: true });
  const { agent } = await describeJob(box, job.config);
  expect((await agent.launch(job)).args).not.toContain(dirname(job.resultPath));
});

test('agy may edit its folder as worker, and not as verifier', async () => {
  const { box, run } = given([{ write: { 'a.txt': 'new' } }]);
  expect(await run({ role: 'verifier' })).toMatchObject({ ending: 'refused' });
  expect(await run({ role: 'worker' })).toMatchObject({ ending: 'finished' });
  expect(readFileSync(join(box.root, 'work/a.txt'), 'utf8')).toBe('new');
});

test('a version without --settings is not given it, and is told what to set', async () => {
  const { run } = given({ version: '1.4.2', steps: [{ run: 'git --version' }] });
  expect(await run()).toMatchObject({
    ending: 'refused',
    launch: { version: '1.4.2' },
    detail: expect.stringMatching(/command\(NAME\).*proceed-in-sandbox/),
  });
});

test('a version that hides its denials is refused', async () => {
  await expect(given({ version: '1.1.9' }).run()).rejects.toMatchObject({ code: 'unsupported_version' });
});

test('a timeout notice beside exit 0 and SUCCESS is a timeout, and the partial text is kept', async () => {
  const { run } = given({ version: '1.2.0', steps: [{ say: 'So far, so good' }, { timeOut: true }] });
  expect(await run()).toMatchObject({ ending: 'timed_out', exitCode: 0, finalMessage: 'So far, so good' });
});

test('a wait for sign-in is stopped, and its link is kept nowhere', async () => {
  const { ending, exitCode, detail, logPath } = await given([{ askSignIn: true }]).run();
  expect({ ending, exitCode }).toEqual({ ending: 'auth', exitCode: undefined });
  expect(detail + readFileSync(logPath, 'utf8')).not.toContain('sign-in-state');
});

test('a prompt goes to stdin when a .cmd shim or its length keeps it off the command line', async () => {
  const { box, agy, run } = given([]);
  const shim = join(box.root, 'Program Files', 'agy.cmd');
  mkdirSync(dirname(shim));
  copyFileSync(agy.command, shim);
  const line = 'Say "yes" & %PATH% | more\n';
  for (const [command, bytes] of [
    [shim, 40_000],
    [agy.command, 300_000],
  ]) {
    const { ending, run: job, launch } = await run({ brief: line.repeat(bytes / line.length) }, command);
    expect(ending).toBe('finished');
    expect(agy.runs().at(-1).prompt === job.prompt).toBe(true);
    expect(launch.args.join()).not.toContain('\n');
  }
});

test("the editor's launcher hands the prompt over, and the report comes after it has exited", async () => {
  const { agy, run } = given({ name: 'antigravity-ide', steps: [{ holdUntil: 'go' }, { resultFile: true }] });
  const { ending, run: job } = await run();
  expect(ending).toBe('finished');
  expect(agy.runs()[0].argv).toEqual(['chat', '--mode', 'agent', '--new-window', job.prompt]);
  agy.release('go');
  await until(() => existsSync(job.resultPath));
});

test('any other program gets the prompt as an argument, or the path of a brief that is too long', async () => {
  const { agy, run } = given({ name: 'my-agent', steps: [{ resultFile: true }] });
  const { run: long } = await run({ brief: 'x'.repeat(200_000) });
  expect(existsSync(long.resultPath)).toBe(true);
  const { run: short } = await run();
  expect(agy.runs().map(({ argv }) => argv)).toEqual([
    ['-p', expect.stringContaining(long.handoffPath)],
    ['-p', short.prompt],
  ]);
});
