import { expect, test, vi } from 'vitest';
import { sandbox } from '../support/index.ts';
import { controlPlane, delegated, GOOD_SUM, settled } from '../support/tasks.ts';

test('a failed task goes on from its kept work, and those that failed only because of it follow in their order', async () => {
  const work = [
    { write: { 'half.txt': 'half' }, exit: 1 },
    { shell: 'git mv half.txt whole.txt' },
    { shell: 'git mv whole.txt second.txt' },
    { shell: 'git mv second.txt third.txt' },
  ];
  const { box, repo, server, worker } = await controlPlane(sandbox(), { work });
  const after = (...tasks) => delegated(server, repo, { land: 'auto', after: tasks.map(({ id }) => id) });
  const first = await after();
  expect(first).toMatchObject({ status: 'FAILED', next: expect.stringContaining('task_reply to go on from its kept') });
  const second = await after(first);
  const third = await after(second);
  const other = await after(first);
  await server.call('job_wait', { jobIds: [other.id] });
  const elsewhere = await after(first, other);
  const refused = await server.fail('task_reply', { jobId: third.id });
  expect(refused).toMatchObject({ code: 'dependency_failed', error: expect.stringContaining(second.id) });
  // As if it had failed for a reason of its own.
  await box.runtime().store.update(other.id, () => ({ reason: 'worker_failed' }));

  box.commit(repo, { 'later.txt': '' });
  expect((await box.cli(['retry', first.id])).stdout).toBe(first.id);
  expect((await settled(server, third.id)).status).toBe('LANDED');
  expect(box.git(repo, 'ls-files', '*.txt')).toBe('later.txt\nthird.txt');
  expect(worker.runs()[1].prompt).toContain('Go on from where you were');
  expect((await settled(server, elsewhere.id)).reason).toBe('dependency_failed');
});

test('a cancelled worker is given another turn, and a finished change is only judged again', async () => {
  const work = [{ write: { 'sum.js': GOOD_SUM }, hold: 'never' }, { write: { 'more.txt': '' } }];
  const { repo, server, worker } = await controlPlane(sandbox(), { work });
  const jobId = (await server.call('task_delegate', { goal: 'Sum', repoPath: repo })).job.id;
  await vi.waitUntil(() => worker.runs().length === 1, { timeout: 60_000 });
  for (const _ of ['at work', 'verified']) {
    await server.call('job_cancel', { jobId });
    await server.call('task_reply', { jobId });
    expect(await settled(server, jobId)).toMatchObject({ status: 'VERIFIED', diff: { paths: ['more.txt', 'sum.js'] } });
    expect(worker.runs()).toHaveLength(2);
  }
});
