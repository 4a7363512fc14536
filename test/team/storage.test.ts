import { inject, onTestFinished } from 'vitest';
import { openPostgres } from '../../ledger/postgres/open.ts';
import { storageContract } from '../ledger/contract.ts';
import { sandbox } from '../support/index.ts';
import { createDatabase } from './support/postgres.ts';

storageContract(async () => {
  const { url, drop } = await createDatabase(inject('postgres'));
  onTestFinished(drop);
  const roles = ['ada', 'bob'];
  return async () => {
    const opened = await openPostgres(url(roles.reverse()[0]), sandbox().runtime().paths);
    onTestFinished(() => opened.database.close());
    return opened;
  };
});
