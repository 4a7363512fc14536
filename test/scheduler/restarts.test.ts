import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { transition } from '../../src/core/transition.ts';
import { catchUp } from '../../src/scheduler/scheduler.ts';
import { killSupervisor, sandbox, until, writeFiles } from '../support/index.ts';
import { controlPlane, released, settled } from '../support/tasks.ts';

test('a task whose supervisors keep dying in one step comes to rest, with its work saved', async () => {
  const { box, repo, server, worker } = await controlPlane(sandbox(), {
    work: [{ write: { 'half.txt': 'half' }, hold: 'forever' }],
  });
  const { id } = (await server.call('task_delegate', { goal: 'Strings', repoPath: repo })).job;
  await until(() => worker.runs().length === 1);
  expect(box.ledger().jobs[0].supervision.starts).toBeUndefined();

  await box.runtime().store.update(id, ({ supervision }) => ({ supervision: { ...supervision, starts: 19 } }));
  const { epoch } = box.ledger().jobs[0];
  await killSupervisor(box, id);
  await server.call('job_get', { jobId: id });
  await until(() => box.ledger().jobs[0].epoch > epoch);
  await killSupervisor(box, id);

  expect(await settled(server, id)).toMatchObject({ status: 'FAILED', detail: expect.stringContaining('kept dying') });
  await released(box, id);
  expect(box.git(repo, 'show', `refs/dev-triangle-${id}:half.txt`)).toBe('half');
  expect(box.ledger().handoffs.map(({ status }) => status)).toEqual(['CANCELLED']);
});

test('a landing that several processes give up at once is still verified, and is tidied', async () => {
  const { box, repo, server } = await controlPlane(sandbox(), { work: [{ write: { 'whole.txt': 'whole' } }] });
  const { id } = (await server.call('task_delegate', { goal: 'Strings', repoPath: repo })).job;
  await released(box, id);
  const leftOver = join(box.home, 'worktrees', id);
  writeFiles(leftOver, { 'check/file': '' });
  await box.runtime().store.update(id, (task) => ({
    ...transition(task, { type: 'land', mode: 'merge', acceptRisks: [] }),
    supervision: { ...task.launchSettings, starts: 20 },
  }));

  await Promise.all([box.runtime(), box.runtime(), box.runtime()].map((runtime) => catchUp(runtime, [id])));
  const { status, landing } = await released(box, id);
  expect([status, landing.problem, existsSync(leftOver)]).toEqual([
    'VERIFIED',
    expect.stringContaining('dying'),
    false,
  ]);
});
