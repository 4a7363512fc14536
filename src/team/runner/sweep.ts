import * as z from 'zod';
import { ENGINE_SCHEMA } from '../../../ledger/postgres/migrations.ts';
import { getTasks, type LedgerRecord, type Patch } from '../../../ledger/store.ts';
import { isOver } from '../../../ledger/task.ts';
import { dependencyFailed, notLanded } from '../../scheduler/takeover.ts';
import type { TeamRuntime } from '../join.ts';
import { needsOf } from '../offers.ts';
import { leastBusy, type Pool, readPools } from '../placement.ts';
import { retire } from '../roster.ts';
import type { Engine } from './engine.ts';

// What the engine lacks is to notice a runner that is gone. Any runner sweeps, and several may at once: a task loses its
// entry only if it still has the one that was seen, and the write that drops it gives it a new one.

const WORKFLOWS = `${ENGINE_SCHEMA}.workflow_status`;
const IS_HELD = `workflow.status = 'PENDING' AND workflow.executor_id IN (SELECT id FROM dev_triangle.runners)`;
const idRow = z.object({ id: z.string() });
const entryRow = idRow.extend({ entry: z.string().nullable() });

export async function sweep(runtime: TeamRuntime, engine: Engine): Promise<void> {
  const { database } = runtime;
  await retire(database);
  const dropped = await engine.dropped();
  if (dropped.length > 0) await engine.forget(dropped);
  const pools = await readPools(database);
  const unattended = await database.query(
    entryRow,
    `SELECT id, entry FROM dev_triangle.records LEFT JOIN ${WORKFLOWS} AS workflow ON workflow_uuid = entry
     WHERE is_running AND kind = 'task' AND NOT coalesce(
       ${IS_HELD} OR workflow.status = 'ENQUEUED' AND (queue_partition_key IS NOT NULL OR queue_name = ANY($1)), false
     ) ORDER BY sequence`,
    [pools.map(({ queue }) => queue)],
  );
  for (const { id, entry } of unattended) if (entry) await requeue(runtime, id, entry);
  await placeWaiting(
    runtime,
    pools,
    unattended.flatMap(({ id, entry }) => (entry ? [] : id)),
  );
  await evenOut(runtime, pools);

  const spent = await database.query(
    idRow,
    `SELECT workflow_uuid AS id FROM ${WORKFLOWS} AS workflow
     WHERE NOT (${IS_HELD}) AND NOT EXISTS (SELECT FROM dev_triangle.records WHERE entry = workflow_uuid)`,
  );
  if (spent.length > 0) await engine.forget(spent.map(({ id }) => id));
}

/** The new epoch keeps a supervisor of the old entry from writing, should its runner still be there. */
async function requeue({ store }: TeamRuntime, id: string, entry: string, onlyIfFree = false): Promise<void> {
  await store.update(id, ({ entry: current, supervision, epoch = 0 }) => {
    if (current?.id !== entry || !supervision || (onlyIfFree && supervision.owner)) return undefined;
    return { entry: undefined, epoch: epoch + 1, supervision: { ...supervision, owner: undefined } };
  });
}

/** Tasks without an entry wait for other tasks, or for a runner that suits them. */
async function placeWaiting(runtime: TeamRuntime, pools: Pool[], ids: string[]): Promise<void> {
  const tasks = await getTasks(runtime.store, ids);
  const unlanded = await notLanded(runtime, [...new Set(tasks.flatMap(({ supervision }) => supervision?.after ?? []))]);
  for (const task of tasks) {
    const change = (decide: (current: LedgerRecord) => Patch) =>
      runtime.store.update(task.id, (current) => (current.revision === task.revision ? decide(current) : undefined));
    const awaited = unlanded.filter(({ id }) => task.supervision?.after?.includes(id));
    const lost = awaited.find(({ status }) => isOver(status));
    if (lost) await change((current) => dependencyFailed(current, lost));
    else if (awaited.length === 0 && leastBusy(pools, needsOf(task))) await change(() => ({}));
  }
}

/** Moves tasks that wait for busy runners to others that have a slot free. */
async function evenOut(runtime: TeamRuntime, pools: Pool[]): Promise<void> {
  const crowded = pools.filter(({ load, slots }) => load > slots);
  if (crowded.length === 0 || pools.every(({ load, slots }) => load >= slots)) return;
  const waiting = await runtime.database.query(
    idRow,
    `SELECT id FROM dev_triangle.records JOIN ${WORKFLOWS} AS workflow ON workflow_uuid = entry
     WHERE workflow.status = 'ENQUEUED' AND queue_name = ANY($1) ORDER BY sequence`,
    [crowded.map(({ queue }) => queue)],
  );
  for (const { id, entry } of await getTasks(
    runtime.store,
    waiting.map(({ id }) => id),
  )) {
    const [from, to] = [crowded.find(({ queue }) => queue === entry?.queue), entry && leastBusy(pools, entry.needs)];
    if (!entry || !from || from.load <= from.slots || !to || to.load >= to.slots) continue;
    await requeue(runtime, id, entry.id, true);
    [from.load, to.load] = [from.load - 1, to.load + 1];
  }
}

/** What was only needed while a write or an upload could still be under way. */
export function pruneDatabase({ database }: TeamRuntime): Promise<void> {
  return database.run(
    `WITH old AS (DELETE FROM dev_triangle.writes WHERE at < now() - interval '1 day' RETURNING token)
     DELETE FROM dev_triangle.chunks WHERE version = ANY(ARRAY(
       SELECT token FROM old WHERE NOT EXISTS (SELECT FROM dev_triangle.artifacts WHERE version = token)
     ))`,
  );
}
