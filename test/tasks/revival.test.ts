import { expect, test } from 'vitest';
import { actionsOf } from '../../src/core/actions.ts';
import { openTask } from '../../src/tasks/by-hand/open.ts';
import { failedBecauseOf } from '../../src/tasks/dependents.ts';
import { replyToTask } from '../../src/tasks/reply.ts';
import { sandbox } from '../support/index.ts';
import { taskRecord } from '../support/records.ts';

const worker = { name: 'codex', kind: 'codex', env: [] };
const stopped = (id, more) => taskRecord(id, { status: 'CANCELLED', worker, ...more });
const dependent = (id, more) =>
  stopped(id, { status: 'FAILED', reason: 'dependency_failed', after: ['task-a'], ...more });

async function holding(...tasks) {
  const runtime = sandbox().runtime();
  for (const task of tasks) await runtime.store.create(task);
  return runtime;
}

test.each([
  ['CANCELLED', ['task-a', 'task-b']],
  ['FAILED', ['task-b']],
])('reviving a %s task needs consent for %j to land', async (status, ids) => {
  const runtime = await holding(
    stopped('task-a', { status, land: 'auto' }),
    dependent('task-b', { land: 'pr' }),
    dependent('task-c'),
  );
  const requireConsent = (tasks) => Promise.reject(tasks.map(({ id }) => id));
  await expect(replyToTask(runtime, { jobId: 'task-a' }, { requireConsent })).rejects.toEqual(ids);
  expect((await runtime.store.get('task-a')).status).toBe(status);
});

test('a task whose step has gone to a newer one is not revived', async () => {
  const runtime = await holding(
    stopped('task-a'),
    dependent('task-old', { requestKey: 'phase:root:step:0' }),
    stopped('task-new', { requestKey: 'phase:root:step:1' }),
  );
  await expect(replyToTask(runtime, { jobId: 'task-old' })).rejects.toThrow('task-new');
  expect(await failedBecauseOf(runtime.store, 'task-a')).toEqual([]);
});

test('a follow-up that has lost its change is neither taken up nor opened', async () => {
  const task = stopped('task-a', { pullRequest: { url: 'url', head: 'head', tree: 'tree', heard: [] } });
  expect(actionsOf(task)).toEqual([]);
  await expect(openTask(await holding(task), task.id)).rejects.toThrow('no longer has the change');
});
