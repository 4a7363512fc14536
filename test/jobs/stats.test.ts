import { expect, test, vi } from 'vitest';
import { Archive } from '../../ledger/archive.ts';
import { firstRevision } from '../../ledger/stored.ts';
import { readStats } from '../../src/jobs/stats/stats.ts';
import { sandbox } from '../support/index.ts';
import { taskRecord } from '../support/records.ts';

test('a large ledger is opened once, and what changes afterwards still counts', async () => {
  const runtime = sandbox().runtime();
  const { store } = runtime;
  const evidence = { outcome: 'passed', tree: 't', commands: [], risks: [] };
  const fields = { status: 'LANDED', worker: { name: 'a', kind: 'command', env: [] }, evidence };
  const old = Array.from({ length: 250 }, (_, index) => firstRevision(taskRecord(`old-${index}`, fields), -index));
  await store.create(taskRecord('undo', { ...fields, origin: 'undo' }));
  await new Archive(runtime.paths.archive).add(old, 1);
  expect((await readStats(runtime)).workers).toMatchObject([{ landed: { count: 250 }, undone: { count: 0 } }]);

  await store.update('old-7', () => ({ undoneBy: 'undo' }));
  const getMany = vi.spyOn(store, 'getMany');
  expect((await readStats(runtime)).workers).toMatchObject([{ landed: { count: 250 }, undone: { count: 1 } }]);
  expect(getMany.mock.calls).toEqual([[['old-7']]]);
  expect((await readStats(runtime, { since: Date.now() + 1000 })).workers).toEqual([]);
  expect((await readStats(runtime, { repoPath: '/code/other' })).workers).toEqual([]);
});
