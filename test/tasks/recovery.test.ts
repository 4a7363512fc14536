import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { handoffIdsOf } from '../../src/core/rounds.ts';
import { isRunning, kill, killSupervisor, sandbox, until } from '../support/index.ts';
import {
  BAD_SUM,
  controlPlane,
  delegated,
  GOOD_SUM,
  NODE_PROJECT,
  PASS,
  released,
  settled,
  suiteFile,
} from '../support/tasks.ts';

const delegate = async (server, repoPath, args) =>
  (await server.call('task_delegate', { goal: 'Strings', repoPath, ...args })).job.id;

test('a task outlives its server and a supervisor in every step, and no finished work is repeated', async () => {
  const box = sandbox();
  const [checking, gate] = [join(box.root, 'checking'), join(box.root, 'gate')];
  const holdCheck = `require('fs').writeFileSync(${JSON.stringify(checking)}, '');
    setInterval(() => require('fs').existsSync(${JSON.stringify(gate)}) && process.exit(), 20);`;
  const { repo, server, worker, verifier } = await controlPlane(box, {
    files: {
      ...NODE_PROJECT,
      'hold.js': holdCheck,
      '.dev-triangle/verify.json': suiteFile(['node hold.js', 'node test/sum.test.js']),
    },
    work: [
      { write: { 'sum.js': BAD_SUM }, hold: 'first' },
      { write: { 'sum.js': GOOD_SUM }, hold: 'second' },
    ],
    review: [{ ...PASS, hold: 'review' }],
  });
  const jobId = await delegate(server, repo, { requestKey: 'once' });
  process.kill(server.pid, 'SIGKILL');
  const successor = await box.connect();
  const revive = () => successor.call('job_get', { jobId });
  expect(await delegate(successor, repo, { requestKey: 'once' })).toBe(jobId);

  // The worker is adopted while it runs.
  await until(() => worker.runs().length === 1);
  await killSupervisor(box, jobId);
  await revive();
  worker.release('first');

  await until(() => existsSync(checking));
  await killSupervisor(box, jobId);
  writeFileSync(gate, '');
  await revive();

  // This time it finishes while nobody watches.
  await until(() => worker.runs().length === 2);
  await killSupervisor(box, jobId);
  worker.release('second');
  await until(async () => !(await isRunning(worker.runs()[1].pid)));
  await revive();

  await until(() => verifier.runs().length === 1);
  await killSupervisor(box, jobId);
  verifier.release('review');

  expect(await settled(successor, jobId)).toMatchObject({ status: 'VERIFIED', rounds: 2, verdict: 'pass' });
  expect([worker.runs().length, verifier.runs().length]).toEqual([2, 1]);
  expect((await successor.call('task_land', { jobId })).job.status).toBe('LANDED');
});

test('a worker that was killed with its supervisor goes on from its partial work', async () => {
  const { box, repo, server, worker } = await controlPlane(sandbox(), {
    work: [{ write: { 'half.txt': 'half' }, hold: 'forever' }, { write: { 'sum.js': GOOD_SUM } }],
  });
  const jobId = await delegate(server, repo);
  await until(() => worker.runs().length === 1);
  await killSupervisor(box, jobId);
  await kill(worker.runs()[0]);
  expect(await settled(server, jobId)).toMatchObject({
    status: 'VERIFIED',
    rounds: 1,
    diff: { paths: ['half.txt', 'sum.js'] },
  });
});

test.skipIf(process.platform === 'win32').each(['prepared', 'committed'])(
  'a supervisor killed once the move of the branch is %s lands the change exactly once',
  async (moment) => {
    const { box, repo, server } = await controlPlane(sandbox());
    const { id } = await delegated(server, repo);
    const struck = join(box.root, 'struck');
    // The hook's parent is git, whose parent is the supervisor. Failing a prepared transaction aborts it.
    const hook = `#!/bin/sh\n[ "$1" = ${moment} ] && [ ! -e "${struck}" ] || exit 0\ntouch "${struck}"
      kill -9 $(node -p "require('${box.home}/jobs.json').jobs[0].supervision.owner.pid"); exit 1\n`;
    writeFileSync(join(repo, '.git/hooks/reference-transaction'), hook, { mode: 0o755 });

    expect((await server.call('task_land', { jobId: id })).job.status).toBe('LANDED');
    expect(existsSync(struck)).toBe(true);
    expect([box.git(repo, 'rev-list', '--count', 'main'), box.git(repo, 'status', '--porcelain')]).toEqual(['2', '']);
    expect(readFileSync(join(repo, 'sum.js'), 'utf8')).toBe(GOOD_SUM);
  },
);

test('a cancelled task keeps its work, and stays cancelled when it is found with a dead supervisor', async () => {
  const { box, repo, server, worker } = await controlPlane(sandbox(), {
    work: [{ write: { 'half.txt': 'half' }, hold: 'forever' }],
  });
  const jobId = await delegate(server, repo);
  await until(() => worker.runs().length === 1);
  await server.call('job_cancel', { jobId });
  const task = await released(box, jobId);

  expect(await isRunning(worker.runs()[0].pid)).toBe(false);
  expect(box.git(repo, 'show', `refs/dev-triangle-${jobId}:half.txt`)).toBe('half');
  expect((await server.call('job_get', { jobId: handoffIdsOf(task)[0] })).handoff.status).toBe('CANCELLED');

  // As after a reboot: the pid belongs to some other process by now.
  const owner = { pid: process.pid, started: 'before the reboot' };
  await box.runtime().store.update(jobId, () => ({ supervision: { ...task.launchSettings, owner } }));
  expect((await released(box, jobId)).status).toBe('CANCELLED');
  expect([worker.runs().length, box.git(repo, 'rev-list', '--count', 'main')]).toEqual([1, '1']);
});
