import * as z from 'zod';
import type { Database } from '../../ledger/postgres/database.ts';
import { required } from '../base/errors.ts';
import type { Survey } from '../system/team.ts';
import { readRoster } from './roster.ts';

const factsSchema = z.object({
  role: z.string(),
  isEncrypted: z.boolean(),
  schema: z.number(),
  records: z.number(),
});

export async function survey(database: Database): Promise<Survey> {
  const [facts] = await database.query(
    factsSchema,
    `SELECT session_user AS role, (SELECT version FROM dev_triangle.ledger) AS schema,
       EXISTS (SELECT FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl) AS "isEncrypted",
       count(*)::int AS records
     FROM dev_triangle.records WHERE is_listed`,
  );
  const runners = (await readRoster(database))
    .filter(({ state }) => state === 'ready')
    .map(({ name, offer: { slots, providers, roles } }) => ({
      ...{ name, slots, roles },
      providers: providers.map((provider) => provider.name),
    }));
  return { address: database.address, ...required(facts, 'row'), runners };
}
