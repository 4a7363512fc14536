import { hostname } from 'node:os';
import * as z from 'zod';
import type { Database } from '../../ledger/postgres/database.ts';
import { type OwnRunner, offerSchema } from './offers.ts';

// A runner's row is its lease, measured by the database's clock. Without the row, its supervisors can write nothing.

const runnerSchema = z.object({
  id: z.string(),
  name: z.string(),
  host: z.string(),
  member: z.string(),
  offer: offerSchema,
  /** Only one that is ready is given work. */
  state: z.enum(['starting', 'ready', 'draining']),
  seenAt: z.date().transform((date) => date.toISOString()),
});
export type Runner = z.infer<typeof runnerSchema>;

/** The runners that hold a lease. */
export function readRoster(database: Database): Promise<Runner[]> {
  return database.query(
    runnerSchema,
    `SELECT id, name, host, member, offer, state, seen_at AS "seenAt" FROM dev_triangle.runners
     WHERE expires_at > now() ORDER BY name, id`,
  );
}

export function enlist(database: Database, { id, name, offer }: OwnRunner, leaseSec: number): Promise<void> {
  return database.run(
    `INSERT INTO dev_triangle.runners (id, name, host, offer, state, seen_at, expires_at)
     VALUES ($1, $2, $3, $4, 'starting', now(), now() + make_interval(secs => $5)) ON CONFLICT DO NOTHING`,
    [id, name, hostname(), offer, leaseSec],
  );
}

/** False when the lease has run out. It is never revived, since others may have taken its jobs. */
export async function renew(
  database: Database,
  id: string,
  state: Runner['state'],
  leaseSec: number,
): Promise<boolean> {
  const renewed = await database.query(
    z.unknown(),
    `UPDATE dev_triangle.runners SET state = $2, seen_at = now(), expires_at = now() + make_interval(secs => $3)
     WHERE id = $1 AND expires_at > now() RETURNING dev_triangle.require_writer($4, NULL)`,
    [id, state, leaseSec, database.writer[0]],
  );
  return renewed.length > 0;
}

/** Removes the runners whose lease has run out, and the one with `id`. */
export function retire(database: Database, id?: string): Promise<void> {
  return database.run('DELETE FROM dev_triangle.runners WHERE expires_at <= now() OR id = $1', [id]);
}
