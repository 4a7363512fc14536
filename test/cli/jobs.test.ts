import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { forLedger } from '../../ledger/report.ts';
import { withJules } from '../providers/jules/support.ts';
import { sandbox, until, writeFiles } from '../support/index.ts';
import { BAD_SUM, GOOD_SUM, NODE_PROJECT, PASS, released, taskSetup } from '../support/tasks.ts';

const HOSTILE = 'red\x1b[31m title\x1b]0;owned\x07 c1\x9b2J turned\u202e';
const UNSAFE = /[^\P{Cc}\n\t\r]|\u202e/u;

/** Starts the command, and keeps what it has printed so far. */
function started(box, args) {
  const child = box.cli(args);
  const seen = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].on('data', (chunk) => {
      seen[stream] += chunk;
    });
  }
  return { child, seen };
}

test('a task goes from delegate through a question to landing, and no control sequence gets through', async () => {
  const box = sandbox();
  const token = `ghp_${'a1'.repeat(18)}`;
  const notes = Buffer.from(`one\r\n${HOSTILE}\r\n`);
  const { repo, worker } = taskSetup(box, {
    work: [
      { report: `status: NEEDS_INPUT\n\n## Summary\nWhich sign? ${HOSTILE}` },
      { write: { 'sum.js': GOOD_SUM, 'notes.txt': notes.toString() }, print: `${HOSTILE} ${token}` },
    ],
    review: [PASS],
  });
  const run = (...args) => box.cli(args, { cwd: join(repo, 'test') });

  writeFiles(box.root, { 'goal.md': Buffer.from('\ufeffMake sum take strings\r\nand café\r\n', 'utf16le') });
  const { stdout: id } = await run('delegate', '-F', join(box.root, 'goal.md'), '--accept', 'No NaN');
  expect(id).toMatch(/^task-\w{10}$/);
  const prefix = id.slice(5, 11);

  const asked = await run('wait', prefix);
  expect(asked.exitCode).toBe(3);
  expect(asked.stdout).toContain('│ Which sign?');
  expect(worker.runs()[0].prompt).toMatch(/Make sum take strings\nand café.*No NaN/s);

  const answered = await box.cli(['reply', prefix, '-', '--wait'], { input: 'Plus' });
  expect(answered.exitCode).toBe(0);
  expect(worker.runs()[1].prompt).toContain('Plus');
  expect(answered.stderr).toContain(`${id} REVIEWING · reviewer`);
  expect(answered.stdout).toMatch(/Checked by machine.*✓ node test\/sum.test.js.*Said by agents.*says pass/s);
  expect(answered.stdout).toContain(`dev-triangle land ${id}`);

  const [logs, json, diff] = [await run('logs', id), await run('logs', id, '--json'), await run('diff', id)];
  expect(logs.stdout).toContain('red title');
  expect(logs.stdout).toContain('[REDACTED]');
  expect(JSON.parse(json.stdout)).toEqual({ jobId: id, part: 'log', text: expect.stringContaining(HOSTILE) });
  expect(diff.stdout).toContain('+one\r\n+red<U+001B>[31m');
  expect(diff.stderr).toContain('--raw');
  for (const { stdout, stderr } of [asked, answered, logs, json, diff]) expect(stdout + stderr).not.toMatch(UNSAFE);

  const raw = await box.cli(['diff', id, '--raw'], { encoding: 'buffer', stripFinalNewline: false });
  expect(Buffer.from(raw.stdout)).toEqual(readFileSync(join(box.home, 'patches', `${id}.patch`)));

  expect(await run('land', prefix)).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Landed on main') });
  expect(readFileSync(join(repo, 'notes.txt'))).toEqual(notes);

  await released(box, id);
  const server = await box.connect();
  expect(JSON.parse((await run('jobs', '--json')).stdout)).toEqual(await server.call('job_list'));
  expect(JSON.parse((await run('show', prefix, '--json')).stdout)).toEqual(await server.call('job_get', { jobId: id }));
});

test('verify needs no agent, suggests --verifier none, and exits 0 only for VERIFIED', async () => {
  const box = sandbox();
  box.profile({ verifier: 'gone', providers: { gone: { kind: 'command', command: ['no-such-program'] } } });
  const repo = box.repo(NODE_PROJECT);
  const verify = (...args) => box.cli(['verify', ...args], { cwd: repo });
  expect(await verify()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('(--verifier none)') });

  writeFiles(repo, { 'sum.js': GOOD_SUM });
  const passed = await verify('--verifier', 'none', '--json');
  expect([passed.exitCode, JSON.parse(passed.stdout).job.status]).toEqual([0, 'VERIFIED']);

  writeFiles(repo, { 'sum.js': BAD_SUM });
  const failed = await verify('--verifier', 'none');
  expect(failed.exitCode).toBe(1);
  expect(failed.stdout).toMatch(/checks_failed.*✗ node test\/sum.test.js · exit 1.*one and two make three/s);
  expect((await verify('', '--verifier', 'none')).exitCode).toBe(2);
});

test.skipIf(process.platform === 'win32')('Ctrl-C and a timeout leave the job running; cancel ends it', async () => {
  const box = sandbox();
  const { repo } = taskSetup(box, { work: [{ print: 'thinking', hold: 'never' }] });
  const waiting = started(box, ['delegate', 'Think', '--repo', repo, '--wait']);
  await until(() => waiting.seen.stderr.includes('WORKING'));
  waiting.child.kill('SIGINT');
  const [{ id }] = box.ledger().jobs;
  expect(await waiting.child).toMatchObject({
    exitCode: 130,
    stderr: expect.stringContaining(`dev-triangle wait ${id}`),
  });

  const following = started(box, ['logs', '-f', id]);
  await until(() => following.seen.stdout.includes('thinking'));
  const late = await box.cli(['wait', '--timeout', '0', '--json'], { cwd: repo });
  expect(late.exitCode).toBe(124);
  expect(JSON.parse(late.stdout)).toMatchObject({ timedOut: true, jobs: [{ id, status: 'WORKING' }] });
  expect((await box.cli(['land', id])).stderr).toContain('it is WORKING. `dev-triangle wait` says when');

  expect((await box.cli(['cancel', id])).stdout).toContain('CANCELLED');
  expect(await following.child).toMatchObject({ exitCode: 0, stdout: '--- round 1: worker scripted ---\nthinking' });
});

test('a finished cloud session is shown as a claim, with the command that checks it', async () => {
  const { box, session } = await withJules({ rounds: [{ files: { 'a.txt': 'hello\n' } }] });
  const { id } = await session();
  const { exitCode, stdout } = await box.cli(['wait', id]);
  expect(exitCode).toBe(0);
  expect(stdout).toContain(`dev-triangle verify --session jules-${id}`);
  expect(stdout).not.toContain('✓');
});

test('a pipe gets one tab-separated line for each job, and an old job that needs you comes first', async () => {
  const box = sandbox();
  const { store } = box.runtime();
  const add = (id, status, more = {}) =>
    store.create({ id, kind: 'handoff', provider: 'p', title: 'a\tb', status, ...more });
  await add('handoff-old', 'NEEDS_INPUT');
  await add('handoff-done', 'COMPLETED');
  await add('handoff-new', 'COMPLETED');
  await add('handoff-part', 'COMPLETED', { taskId: 'task-1' });
  const { stdout } = await box.cli(['jobs', '--limit', '2']);
  expect(stdout.split('\n').map((line) => line.split('\t').slice(0, 5))).toEqual([
    ['handoff-old', 'NEEDS_INPUT', '', 'a b', 'p'],
    ['handoff-new', 'COMPLETED', '', 'a b', 'p'],
  ]);
});

test('a mistyped command gets a suggestion, wrong usage exits 2, and a mistyped folder is no pass', async () => {
  const box = sandbox();
  expect(await box.cli(['jbos'])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Did you mean jobs?') });
  const { exitCode, stdout } = await box.cli(['wait', '--timeout', 'soon', '--json']);
  expect([exitCode, JSON.parse(stdout).code]).toEqual([2, 'invalid_arguments']);
  const nowhere = await box.cli(['wait', '--repo', 'mistyped']);
  expect(nowhere).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Check --repo') });
});

test('a wait on a handoff fails when its agent reported trouble, even with no verdict', async () => {
  const box = sandbox();
  const { store } = box.runtime();
  const exitCodeAfter = async (status) => {
    const id = `handoff-${status.toLowerCase()}`;
    const submittedResult = forLedger({ status, summary: 'That is all.' });
    await store.create({ id, kind: 'handoff', provider: 'p', title: 't', status, submittedResult });
    return (await box.cli(['wait', id])).exitCode;
  };
  expect(await Promise.all(['COMPLETED', 'BLOCKED'].map(exitCodeAfter))).toEqual([0, 1]);
});
