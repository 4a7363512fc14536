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

test("a job never runs with another project's key or toolchain, whoever starts it", async () => {
  const { box, repo, server, worker } = await controlPlane(
    sandbox({ MY_KEY: 'first-project', VIRTUAL_ENV: '/first' }),
    {
      work: [{ write: { 'sum.js': GOOD_SUM }, hold: 'go' }],
      keys: ['MY_KEY'],
      profile: { maxParallel: 1 },
    },
  );
  const first = await delegate(server, repo, 'First');
  const other = await box.connect('control', { env: { MY_KEY: 'second-project', VIRTUAL_ENV: '' } });
  const second = await delegate(other, repo, 'Second');
  worker.release('go');
  await until(() => box.ledger().jobs[1].reason === 'auth');
  expect((await server.call('job_wait', { repoPath: repo })).awaitingDecision).toEqual([first]);

  // A reply says that this value is the one to use.
  await server.call('task_reply', { jobId: second, message: 'The key has changed.' });
  expect((await settled(server, second)).status).toBe('VERIFIED');
  const { env, prompt } = worker.runs()[1];
  expect([env.MY_KEY, env.VIRTUAL_ENV, prompt]).toEqual([
    'first-project',
    undefined,
    expect.stringContaining('has changed'),
  ]);
});
