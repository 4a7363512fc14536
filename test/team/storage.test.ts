import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { openPostgres } from '../../ledger/postgres/open.ts';
import { handoff, storageContract } from '../ledger/contract.ts';
import { sandbox, until } from '../support/index.ts';
import { createDatabase } from './support/postgres.ts';

storageContract(createStorage);

async function createStorage() {
  const { url, drop } = await createDatabase(inject('postgres'));
  onTestFinished(drop);
  const roles = ['ada', 'bob'];
  return async () => {
    const opened = await openPostgres(url(roles.reverse()[0]), sandbox().runtime().paths);
    onTestFinished(() => opened.database.close());
    return opened;
  };
}

test('whoever watches one job is woken for it and its parts, and not for the rest of the team', async () => {
  const open = await createStorage();
  const [{ store }, other] = [await open(), await open()];
  const [listener, heard] = [vi.fn(), vi.fn()];
  await store.watch(listener, ['mine']);
  await store.watch(heard);
  for (const record of [handoff('mine'), handoff('theirs'), handoff('part', { taskId: 'mine' })]) {
    await other.store.create(record);
  }
  await until(() => heard.mock.calls.length === 3);
  expect(listener).toHaveBeenCalledTimes(2);
});
