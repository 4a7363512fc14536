import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Entry } from '../../ledger/common.ts';
import type { Database } from '../../ledger/postgres/database.ts';
import { ENGINE_SCHEMA } from '../../ledger/postgres/migrations.ts';
import type { LedgerRecord } from '../../ledger/store.ts';
import { covers, laneQueueOf, needsOf, type Offer, slotQueueOf } from './offers.ts';
import { readRoster } from './roster.ts';

/** The runners that share a queue. `load` counts the entries that they hold or that wait for them. */
export interface Pool {
  queue: string;
  offer: Offer;
  slots: number;
  load: number;
}

/** The entry that a record is written with. A task has none while it rests, waits for another or suits no runner. */
export async function entryOf(
  database: Database,
  record: LedgerRecord,
  previous?: LedgerRecord,
): Promise<Entry | undefined> {
  if (record.kind !== 'task' || !record.supervision) return undefined;
  const { lane, goesLast = false, owner, after = [] } = record.supervision;
  const entry = previous && record.entry;
  if (entry && owner) return entry;
  const needs = needsOf(record);
  // Any runner of the repository takes from its lanes, so a task that needs more than that waits for a slot.
  const wish = { lane: needs.length > 1 ? undefined : lane, goesLast, needs };
  const isAsWished = isDeepStrictEqual(wish, { lane: entry?.lane, goesLast: entry?.goesLast, needs: entry?.needs });
  // What a cancelled worker has left is in a folder of the runner that had it, so that one tidies up.
  const staysToTidy = lane === record.id && previous?.supervision?.owner !== undefined;
  if (entry && (isAsWished || staysToTidy)) return { ...entry, ...wish };

  if (await awaitsAny(database, after)) return undefined;
  const pool = leastBusy(await readPools(database), wish.needs);
  return pool && { id: randomUUID(), queue: wish.lane ? laneQueueOf(wish.needs[0] ?? '') : pool.queue, ...wish };
}

export function leastBusy(pools: Pool[], needs: string[]): Pool | undefined {
  const capable = pools.filter(({ offer }) => covers(offer, needs));
  return capable.sort((a, b) => (a.load + 1) / a.slots - (b.load + 1) / b.slots)[0];
}

export async function readPools(database: Database): Promise<Pool[]> {
  const pools = new Map<string, Pool>();
  for (const { offer } of (await readRoster(database)).filter(({ state }) => state === 'ready')) {
    const queue = slotQueueOf(offer);
    pools.set(queue, { queue, offer, slots: offer.slots + (pools.get(queue)?.slots ?? 0), load: 0 });
  }
  // With one pool there is no choice to make.
  if (pools.size < 2) return [...pools.values()];
  const loads = await database.query(
    z.object({ queue: z.string(), load: z.coerce.number() }),
    `SELECT queue_name AS queue, count(*) AS load FROM ${ENGINE_SCHEMA}.workflow_status
     JOIN dev_triangle.records ON entry = workflow_uuid GROUP BY queue_name`,
  );
  return [...pools.values()].map((pool) => ({ ...pool, ...loads.find(({ queue }) => queue === pool.queue) }));
}

async function awaitsAny(database: Database, ids: string[]): Promise<boolean> {
  const sql = `SELECT FROM dev_triangle.records WHERE id = ANY($1) AND status <> 'LANDED'`;
  return ids.length > 0 && (await database.query(z.unknown(), sql, [ids])).length > 0;
}
