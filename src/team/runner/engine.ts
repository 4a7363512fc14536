import { setTimeout as sleep } from 'node:timers/promises';
import { DBOS } from '@dbos-inc/dbos-sdk';
import type { Pool } from 'pg';
import * as z from 'zod';
import { enginePool } from '../../../ledger/postgres/database.ts';
import { ENGINE_SCHEMA } from '../../../ledger/postgres/migrations.ts';
import { messageOf, required } from '../../base/errors.ts';
import type { TeamRuntime } from '../join.ts';
import { laneQueuesOf, type OwnRunner, slotQueueOf } from '../offers.ts';

// All that we use of DBOS. Its workflows have no steps and are never replayed: a task's record says how far it has got.

/** How long an entry may wait although a runner is free. Each queue of each runner is asked this often. */
const POLL_MS = 500;
const CONNECTIONS = 2;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** An entry that the engine has taken begins within this time, or never. */
const BEGIN_MS = 10_000;

export interface Engine {
  /** Deletes entries, and so frees what they hold of a limit. */
  forget(entryIds: string[]): Promise<void>;
  /**
   * The entries that are marked as this runner's and never began, because the connection broke as they were taken. The
   * engine does not come back to those, and each holds its lane.
   */
  dropped(): Promise<string[]>;
  /** Takes no more entries, and resolves once `attend` has returned for those that it has. */
  stop(): Promise<void>;
}

/** Calls `attend` for each entry that this runner may take, within its slots and the lanes' limit of one. */
export async function startEngine(
  { url, log, database }: TeamRuntime,
  { id, offer }: OwnRunner,
  attend: (jobId: string, entryId: string) => Promise<void>,
): Promise<Engine> {
  const pool = enginePool(url, CONNECTIONS);
  const warn = (said: unknown) => log('warn', 'the queue reports a problem', { said: messageOf(said) });
  const queues = new Map([
    [slotQueueOf(offer), { workerConcurrency: offer.slots }],
    ...laneQueuesOf(offer).map((name): [string, object] => [name, { partitionConcurrency: 1 }]),
  ]);
  DBOS.setConfig({
    name: 'dev-triangle',
    // A workflow goes only to the newest version, and any release of ours can run any.
    applicationVersion: '1',
    executorID: id,
    systemDatabaseUrl: url,
    systemDatabasePool: pool,
    systemDatabaseSchemaName: ENGINE_SCHEMA,
    listenQueues: [...queues.keys()],
    useListenNotify: false,
    logger: { debug() {}, info() {}, warn, error: warn },
  });
  const begun = new Set<string>();
  const begin = (jobId: string) => {
    const entryId = required(DBOS.workflowID, 'workflow');
    begun.add(entryId);
    return attend(jobId, entryId);
  };
  DBOS.registerWorkflow(begin, { name: 'attend' });
  const dropped = async () => {
    const earlier = [...begun];
    const held = await database.query(
      z.object({ entryId: z.string(), ageMs: z.coerce.number() }),
      `SELECT workflow_uuid AS "entryId", extract(epoch FROM now()) * 1000 - started_at_epoch_ms AS "ageMs"
       FROM ${ENGINE_SCHEMA}.workflow_status WHERE status = 'PENDING' AND executor_id = $1`,
      [id],
    );
    for (const each of earlier) if (!held.some(({ entryId }) => entryId === each)) begun.delete(each);
    return held.filter(({ entryId, ageMs }) => ageMs > BEGIN_MS && !begun.has(entryId)).map(({ entryId }) => entryId);
  };
  const stop = async () => {
    await DBOS.shutdown({ deregister: true, workflowCompletionTimeoutMS: LONGEST_TIMER_MS });
    if (!pool.ending) await pool.end();
  };
  try {
    await oneAtATime(pool, () => DBOS.launch());
    for (const [name, limit] of queues) {
      await DBOS.registerQueue(name, { ...limit, minPollingIntervalMs: POLL_MS, onConflict: 'always_update' });
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { forget: (entryIds) => DBOS.deleteWorkflows(entryIds), dropped, stop };
}

/** A launch migrates the engine's tables, and two that overlap can undo each other's steps. */
async function oneAtATime(pool: Pool, launch: () => Promise<void>): Promise<void> {
  const client = await pool.connect();
  try {
    // A runner that is paused here must not keep the others out.
    await client.query(`SET idle_session_timeout = '20s'`);
    // A statement that waited for the lock would hold up the indexes that the holder builds.
    const take = `SELECT WHERE pg_try_advisory_lock(hashtext('${ENGINE_SCHEMA}'))`;
    while ((await client.query(take)).rowCount === 0) await sleep(100);
    await launch();
  } finally {
    client.release(true);
  }
}
