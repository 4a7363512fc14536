import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runFolderOf } from '../../ledger/result-path.ts';
import { isRunAlive } from '../../src/system/spooled-run.ts';
import { installAgy } from '../fakes/install-agy.ts';
import { withHandoff } from '../handoffs/support.ts';
import { isRunning, kill, killSupervisor, until } from '../support/index.ts';
import { released, settled } from '../support/tasks.ts';

const WAIT = { waitForResult: true };
const STUBBORN_CHILDREN = [{ forkChild: {} }, { forkChild: { detached: true } }];

async function survivors({ agy, launches }) {
  const pids = [...agy.children(), ...launches()].map((each) => each.pid ?? each);
  expect(pids).toHaveLength(3);
  return (await Promise.all(pids.map(isRunning))).filter(Boolean);
}

test('a run answers at once, blocks nothing, survives its server, and reports through the report server', async () => {
  const objective = `Quotes "' & $(echo no) %PATH%\n${'long line\n'.repeat(4000)}end`;
  const { box, agy, server, handoff, run, launches } = await withHandoff(
    [{ holdUntil: 'go' }, { run: 'node test/sum.test.js' }, { report: {} }],
    { env: { JULES_API_KEY: 'not-for-agy' }, objective },
  );
  expect((await run()).status).toBe('QUEUED');
  await until(() => launches().length === 1);
  expect(await server.client.ping()).toEqual({});
  expect((await run()).status).toBe('RUNNING');
  process.kill(server.pid, 'SIGKILL');
  agy.release('go');

  const next = await box.connect();
  const answer = await next.call('antigravity_get_result', { handoff: handoff.path, waitTimeoutSec: 90 });
  expect(answer).toMatchObject({
    status: 'COMPLETED',
    result: { ready: true },
    handoff: { submittedResult: { verdict: 'pass' } },
  });
  expect(launches()).toEqual([expect.objectContaining({ prompt: expect.stringContaining(objective) })]);
  expect(launches()[0].prompt).toContain(`RESULT_PATH: ${handoff.resultPath}\n`);
  expect(JSON.stringify(launches()[0].env)).not.toContain('not-for-agy');
  if (process.platform !== 'win32') expect(statSync(box.home).mode & 0o777).toBe(0o700);
});

test('a wait sends progress, returns before the client gives up or when cancelled, and the job goes on', async () => {
  const { box, agy, server, handoff, run } = await withHandoff([{ holdUntil: 'go' }, { report: {} }], {
    env: { DEV_TRIANGLE_MAX_WAIT_SEC: '0.2' },
  });
  expect(await run(WAIT)).toMatchObject({ timedOut: true, result: { ready: false } });
  const cancel = new AbortController();
  const patient = await box.connect('control', { env: { DEV_TRIANGLE_MAX_WAIT_SEC: '240' } });
  const waiting = patient.raw(
    'job_wait',
    { jobIds: [handoff.id] },
    { signal: cancel.signal, onprogress: ({ message }) => cancel.abort(message) },
  );
  await expect(waiting).rejects.toThrow(`${handoff.id} is `);
  agy.release('go');
  await until(async () => (await settled(server, handoff.id)).status === 'COMPLETED');
});

test('silence and exit 0 are not COMPLETED, a FAILED report stays FAILED, and another run sets it aside', async () => {
  const { box, server, handoff, run } = await withHandoff({
    runs: [[], [{ report: { status: 'FAILED', summary: 'It is broken' } }], [{ deny: 'mcp' }]],
  });
  expect(await run(WAIT)).toMatchObject({ status: 'DEGRADED_NO_RESULT', exitCode: 0, executionStyle: 'agy_print' });
  expect((await run(WAIT)).status).toBe('FAILED');
  expect((await server.call('antigravity_get_result', { resultPath: handoff.resultPath })).status).toBe('FAILED');

  const denied = await run(WAIT);
  expect(denied).toMatchObject({
    status: 'DEGRADED_NO_RESULT',
    result: { ready: false },
    handoff: { reason: 'refused' },
  });
  expect(denied.handoff.detail).toContain('mcp(dev-triangle-report/');
  expect(readdirSync(join(box.home, 'antigravity-results'))).toEqual([expect.stringContaining('-earlier-')]);
});

test.each([
  ['TIMED_OUT', 'timed_out', [{ say: 'Half an answer' }, { timeOut: true }]],
  ['FAILED', 'auth', [{ askSignIn: true }]],
])('an agent that is %s for the reason %s says so whatever its exit code', async (status, reason, steps) => {
  const { run } = await withHandoff(steps);
  expect((await run(WAIT)).handoff).toMatchObject({ status, reason });
});

test('prompt_arg runs report through a result file of their choosing', async () => {
  const { box, agy, run } = await withHandoff({ name: 'my-antigravity', steps: [{ resultFile: true }] });
  const resultPath = join(box.home, 'antigravity-results', 'mine.md');
  const answer = await run({ ...WAIT, command: agy.command, resultPath });
  expect(answer).toMatchObject({
    status: 'COMPLETED',
    executionStyle: 'prompt_arg',
    result: { ready: true, path: resultPath },
  });
});

test('ide_chat is LAUNCHED when its launcher exits, and takes the report later', async () => {
  const { box, agy, server, handoff, run, get } = await withHandoff({ name: 'antigravity-ide', steps: [] });
  await run({ command: agy.command, executionStyle: 'ide_chat' });
  await released(box, handoff.id);
  expect((await get()).status).toBe('LAUNCHED');
  const waiting = settled(server, handoff.id);
  writeFileSync(handoff.resultPath, '\ufeff**Status:** Failed\r\n\r\nDEV_TRIANGLE_RESULT_READY\r\n');
  expect((await waiting).status).toBe('FAILED');
});

test.each([
  ['a normal exit', [], {}, 'DEGRADED_NO_RESULT'],
  ['a cancel', [{ holdUntil: 'forever' }], { cancel: true }, 'CANCELLED'],
  ['a cancel that finds the supervisor paused', [{ holdUntil: 'forever' }], { cancel: true, pause: true }, 'CANCELLED'],
])('no descendant outlives %s', async (_, steps, { cancel, pause }, status) => {
  const context = await withHandoff([...STUBBORN_CHILDREN, ...steps]);
  const { box, agy, server, handoff, run } = context;
  await run();
  await until(() => agy.children().length === 2);
  if (pause) process.kill(box.ledger().handoffs[0].supervision.owner.pid, 'SIGSTOP');
  if (cancel) await server.call('job_cancel', { jobId: handoff.id });
  expect((await released(box, handoff.id)).status).toBe(status);
  expect(await survivors(context)).toEqual([]);
  expect(readdirSync(join(box.home, 'spool'))).toEqual([]);
});

test('the deadline holds with no client attached, and a later report revives nothing', async () => {
  const { box, server, handoff, run } = await withHandoff([{ holdUntil: 'forever' }]);
  await run({ timeoutSec: 1 });
  await server.client.close();
  await until(() => box.ledger().handoffs[0].status === 'TIMED_OUT');
  await released(box, handoff.id);

  writeFileSync(handoff.resultPath, 'By file\nDEV_TRIANGLE_RESULT_READY');
  const late = await (await box.connect('report')).call('complete_dev_triangle_handoff', {
    handoff: handoff.id,
    summary: 'By server',
  });
  expect(late).toMatchObject({ status: 'TIMED_OUT', accepted: false, result: { ready: false } });
  expect(late.handoff.notes.map(({ text }) => text)).toEqual([
    expect.stringContaining('By file'),
    expect.stringContaining('By server'),
  ]);
});

test('with the agent and its supervisor both killed, the next read finds it over and keeps its work', async () => {
  const { box, repo, server, handoff, run, get, launches } = await withHandoff([
    { say: 'Half way' },
    { run: "node -e \"fs.writeFileSync('half.txt', 'half')\"" },
    { holdUntil: 'forever' },
  ]);
  await run();
  await until(() => readdirSync(repo).includes('half.txt'));
  await killSupervisor(box, handoff.id);
  await kill(launches()[0]);
  // The sandbox and the wrapper around the agent outlive it by a moment.
  const folder = runFolderOf(box.runtime().paths, box.ledger().handoffs[0]);
  await until(async () => !(await isRunAlive(folder)));

  expect(await get()).toMatchObject({ status: 'FAILED', reason: 'interrupted' });
  expect(box.ledger().handoffs[0].supervision).toBeUndefined();
  expect((await server.call('job_read', { jobId: handoff.id, part: 'log' })).text).toContain('Half way');
});

test('without the CLI a dry run works, and a run is blocked until it is installed', async () => {
  const { box, server, handoff, run, get } = await withHandoff(undefined);
  const dry = await run({ dryRun: true });
  expect(dry).toMatchObject({ dryRun: true, available: false, resultMarker: 'DEV_TRIANGLE_RESULT_READY' });
  expect(dry.commandLine[dry.commandLine.indexOf('--print') + 1]).toContain('RESULT_PATH: ');
  const { error } = await server.fail('run_antigravity_handoff', { handoff: handoff.id });
  expect(error).toContain('Antigravity CLI command was not found');
  expect((await get()).status).toBe('BLOCKED_NO_ANTIGRAVITY_CLI');

  installAgy(box, [{ report: {} }]);
  expect((await server.call('antigravity_detect_cli')).available).toBe(true);
  expect((await run(WAIT)).status).toBe('COMPLETED');
});

test('no argument runs another program or reaches outside the mailbox', async () => {
  const { box, repo, agy, server, handoff } = await withHandoff([]);
  copyFileSync(agy.command, join(repo, 'agy'));
  const refusal = async (args) => (await server.fail('run_antigravity_handoff', { handoff: handoff.id, ...args })).code;
  expect(await refusal({ command: process.execPath, promptArg: '-e' })).toBe('command_not_allowed');
  expect(await refusal({ command: join(repo, 'agy') })).toBe('command_not_allowed');
  expect(await refusal({ promptArg: '--flag=value' })).toBe('invalid_arguments');
  expect(await refusal({ resultPath: join(box.home, 'antigravity-results-sibling', 'r.md') })).toBe('outside_mailbox');
  expect((await server.fail('antigravity_get_result', { resultPath: join(box.home, 'jobs.json') })).code).toBe(
    'outside_mailbox',
  );
  expect(agy.runs()).toEqual([]);
  expect(readFileSync(handoff.path, 'utf8')).toContain('Check the sum');
});
