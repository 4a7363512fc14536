import { expect, test } from 'vitest';
import { haveLeft, usersOfFolders } from '../../src/team/runner/leftovers.ts';

const at = (home, fields) => ({ kind: 'task', status: 'WORKING', supervision: {}, runner: { home }, ...fields });

async function isLeftHere(id, records) {
  const store = { getMany: async (ids) => records.filter((record) => ids.includes(record.id)) };
  return haveLeft(await usersOfFolders(store, id), 'here');
}

test("a contender's folder stays while its task works in it, wherever the contender ran", async () => {
  const contenders = [1, 2].map((number) => at('there', { id: `task-${number}`, taskId: 'task' }));
  const task = { id: 'task', chosen: 2, attempts: contenders.map(({ id }) => ({ jobId: id })) };
  expect(await isLeftHere('task-2', [...contenders, at('here', task)])).toBe(false);
  expect(await isLeftHere('task-1', [...contenders, at('here', task)])).toBe(true);
  expect(await isLeftHere('task-2', [...contenders, at('there', task)])).toBe(true);
});

test("the folder of a task that was last here goes once it has landed in another's batch", async () => {
  expect(await isLeftHere('task', [at('here', { id: 'task', status: 'LANDED' })])).toBe(false);
  expect(await isLeftHere('task', [at('here', { id: 'task', status: 'LANDED', supervision: undefined })])).toBe(true);
  expect(await isLeftHere('unknown', [])).toBe(false);
});
