import { expect, test } from 'vitest';
import { killSupervisor, sandbox, until } from '../support/index.ts';
import { controlPlane, GOOD_SUM, settled } from '../support/tasks.ts';

const delegate = async (server, repoPath, goal, args) =>
  (await server.call('task_delegate', { goal, repoPath, ...args })).job.id;

test('maxParallel holds across servers, and whoever frees a slot starts the next', async () => {
  const { box, repo, server, worker } = await controlPlane(sandbox(), {
    work: [{ write: { 'sum.js': GOOD_SUM }, hold: 'go' }],
    profile: { maxParallel: 2 },
  });
  const other = await box.connect();
  await Promise.all([server, other, server, other].map((each, index) => delegate(each, repo, `Task ${index}`)));
  await until(() => worker.runs().length === 2);
  const waited = await server.call('job_wait', { repoPath: repo, timeoutSec: 0 });
  expect(waited.timedOut).toBe(true);
  expect(waited.jobs.map(({ status }) => status).sort()).toEqual(['QUEUED', 'QUEUED', 'WORKING', 'WORKING']);
  expect(box.ledger().jobs.filter(({ supervision }) => supervision.owner)).toHaveLength(2);

  await Promise.all([server.client.close(), other.client.close()]);
  worker.release('go');
  await until(() => box.ledger().jobs.every(({ status }) => status === 'VERIFIED'));
  expect(worker.runs()).toHaveLength(4);
});

test('a task starts from the tip that its predecessor landed, and fails when that never will', async () => {
  const { repo, server } = await controlPlane(sandbox(), {
    work: [
      { when: 'First!', write: { 'first.txt': '1' } },
      { when: 'Second!', shell: 'git cat-file -e HEAD:first.txt', write: { 'second.txt': '2' } },
    ],
  });
  const first = await delegate(server, repo, 'First!');
  const second = await delegate(server, repo, 'Second!', { after: [first] });
  const third = await delegate(server, repo, 'Third!', { after: [second] });

  expect(await settled(server, third)).toMatchObject({
    status: 'QUEUED',
    blockedBy: first,
    next: expect.stringContaining(first),
  });
  await server.call('task_land', { jobId: first });
  expect(await settled(server, second)).toMatchObject({ status: 'VERIFIED', diff: { paths: ['second.txt'] } });
  await server.call('job_cancel', { jobId: second });
  expect(await settled(server, third)).toMatchObject({ status: 'FAILED', reason: 'dependency_failed' });
});

test("a process that lacks a job's key leaves it waiting, and one that has it goes on", async () => {
  const { box, repo, server, worker } = await controlPlane(sandbox({ MY_KEY: 'my-key-value' }), {
    work: [{ hold: 'forever' }, { write: { 'sum.js': GOOD_SUM } }],
    keys: ['MY_KEY'],
  });
  const jobId = await delegate(server, repo, 'Strings');
  await until(() => worker.runs().length === 1);
  await killSupervisor(box, jobId);

  const keyless = await box.connect('control', { env: { MY_KEY: '' } });
  expect(await settled(keyless, jobId)).toMatchObject({
    status: 'NEEDS_INPUT',
    reason: 'auth',
    detail: expect.stringContaining('MY_KEY'),
  });
  expect((await keyless.fail('task_reply', { jobId })).code).toBe('auth');
  expect((await settled(server, jobId)).status).toBe('VERIFIED');
  expect(worker.runs()[1].env.MY_KEY).toBe('my-key-value');
});
