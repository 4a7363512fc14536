import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { openPostgres } from '../ledger/postgres/open.ts';
import { RecordTable } from '../ledger/postgres/records.ts';
import { required } from '../src/base/errors.ts';
import { suiteFile } from '../test/support/tasks.ts';
import { startPostgres } from '../test/team/support/postgres.ts';
import { createTeam } from '../test/team/support/team.ts';
import { atMost, figure, medians, percentile, ratio, time, until } from './measure.ts';

const TASKS = Number(process.env.TEAM_TASKS ?? 200);
/** The mean. Four runners share this machine's cores, so a worker waits long enough that those are not the limit. */
const WAIT_SEC = 5;
const SLOTS = 2;
/** Two beats and two sweeps of a runner. */
const WINDOW_SEC = 20;
const WORKER = `sleep $(grep -om1 'Wait [0-9.]* s' | cut -d' ' -f2) && echo done > $DEV_TRIANGLE_HANDOFF`;
const ROLES = { worker: 'waiting', verifier: 'none' };

export const parts = { size, wake, load, runners };

export default async function team(wanted) {
  const server = await startPostgres({ settings: { shared_preload_libraries: 'pg_stat_statements' } });
  const rows = [];
  for (const measure of wanted) rows.push(...(await measure(server)));
  server.dispose();
  return rows;
}

/** Runs `action` with a team in a database of its own, and disposes of it. */
async function inTeam(server, action) {
  const made = await createTeam(server, { files: { '.dev-triangle/verify.json': suiteFile(['true']) } });
  const box = await made.machine('ada');
  const [repoPath, { call }] = [box.clone(), await box.connect()];
  const open = () => openPostgres(made.database.url('ada'), box.runtime().paths);
  const { store, database } = await open();
  try {
    return await action({
      ...made,
      ...{ call, repoPath, open, store },
      delegate: async (waitSec = 0, land) =>
        (await call('task_delegate', { goal: `Wait ${waitSec} s`, repoPath, land, ...ROLES })).job.id,
      async startRunner(slots = SLOTS) {
        const machine = await made.machine('bob');
        machine.profile({ ...ROLES, providers: { waiting: { kind: 'command', command: ['sh', '-c', WORKER] } } });
        return machine.startRunner({ slots });
      },
      /** Asks rarely and cheaply, so that asking takes nothing from the runners. */
      async untilAtRest(status) {
        const anyRunning = () =>
          database.query(z.unknown(), 'SELECT FROM dev_triangle.records WHERE is_running LIMIT 1');
        while ((await anyRunning()).length > 0) await sleep(250);
        const odd = (await store.list({ kinds: ['task'] })).find((task) => task.status !== status);
        if (odd) throw new Error(`${odd.id} is ${odd.status}.`);
      },
    });
  } finally {
    await database.close();
    await made.dispose();
  }
}

/** From the first delegation until the last task is VERIFIED. */
async function runners(server) {
  // Half to one and a half times the mean. With equal waits, all slots would want the cores at the same moments.
  const waits = Array.from({ length: TASKS }, (_, index) => (WAIT_SEC * (0.5 + ((index * 0.618) % 1))).toFixed(2));
  const finish = (count) =>
    inTeam(server, async ({ delegate, startRunner, untilAtRest }) => {
      await Promise.all(Array.from({ length: count }, () => startRunner()));
      const before = busySec();
      const elapsed = await time(async () => {
        for (const waitSec of waits) await delegate(waitSec);
        await untilAtRest('VERIFIED');
      });
      return { sec: elapsed / 1000, cpuSec: busySec() - before };
    });
  const [four, one] = [await finish(4), await finish(1)];
  const busy = Math.round((100 * four.cpuSec) / four.sec / cpus().length);
  return [
    {
      name: `Four runners against one: ${TASKS} tasks that wait ${WAIT_SEC} s on average, ${SLOTS} slots each`,
      result: `${(one.sec / four.sec).toFixed(2)}× (${four.sec.toFixed(0)} against ${one.sec.toFixed(0)} s)`,
      target: '≥ 3.5× faster',
      met: one.sec >= 3.5 * four.sec,
    },
    figure(
      'Processor time for one of those tasks, its member and the database included',
      four.cpuSec / TASKS,
      ` s (${busy}% busy)`,
    ),
  ];
}

/** The processor time that this whole machine has used. */
function busySec() {
  return cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0) / 1000;
}

function size(server) {
  return inTeam(server, (large) =>
    inTeam(server, async (small) => {
      const ids = [await seed(large, 100_000), await seed(small, 100)];
      const compare = async (name, tool, input) => {
        const sides = [large, small].map(
          (side, index) => (round) => time(() => side.call(tool, input(side, ids[index], round))),
        );
        return ratio(`${name}, at 100,000 records against 100`, ...(await medians(51, ...sides)), 2);
      };
      return [
        await compare('A list page', 'job_list', () => ({})),
        await compare('The page of a status that none has', 'job_list', () => ({ status: 'NEEDS_INPUT' })),
        await compare('The page of a repository that none has', 'job_list', ({ remote }) => ({ repoPath: remote.url })),
        await compare('A note', 'job_update', (_, id, round) => ({
          jobId: `${id}-${(round % 49) + 1}`,
          notes: 'Seen',
        })),
        await compare('A new task', 'task_delegate', ({ repoPath }) => ({ goal: 'Wait', repoPath, ...ROLES })),
      ];
    }),
  );
}

/** Lands one task, and copies its record and its handoff's until there are `count`. Returns the id that the copies start with. */
async function seed({ database, store, delegate, startRunner, untilAtRest }, count) {
  const runner = await startRunner();
  const id = await delegate(0, 'auto');
  await untilAtRest('LANDED');
  runner.signal('SIGTERM');
  await runner.exited;
  await database.query(
    `INSERT INTO dev_triangle.records SELECT copy.* FROM generate_series(1, $2 / 2 - 1) AS n, dev_triangle.records AS model,
       json_populate_record(model, (regexp_replace(to_json(model)::text, $1, '\\&-' || n, 'g')::jsonb
         || jsonb_build_object('sequence', 100 * n + model.sequence, 'commit', 100 * n + model.commit))::json) AS copy`,
    [(await store.list()).map((record) => record.id).join('|'), count],
  );
  await database.query('UPDATE dev_triangle.ledger SET commits = (SELECT max(commit) FROM dev_triangle.records)');
  // As the server would have by itself, in the time that so many records take.
  await database.query('VACUUM ANALYZE');
  const [{ records }] = await database.query('SELECT count(*)::int AS records FROM dev_triangle.records');
  if (records !== count) throw new Error(`There are ${records} records, and not ${count}.`);
  return id;
}

/** From the moment that one member sends a cancel, until another's job_wait has answered. */
function wake(server) {
  return inTeam(server, async ({ call, delegate, machine }) => {
    const other = await (await machine('bob')).connect();
    const samples = [];
    for (let index = 0; index < 60; index++) {
      const jobId = await delegate();
      const waiting = other.call('job_wait', { jobIds: [jobId] });
      await sleep(60);
      const start = performance.now();
      const cancelling = call('job_cancel', { jobId });
      const [{ status }] = (await waiting).jobs;
      samples.push(performance.now() - start);
      if (status !== 'CANCELLED') throw new Error(`The wait ended with ${status}.`);
      await cancelling;
    }
    return [atMost("A status change to another member's waiting client, p95", percentile(samples, 0.95), 100, ' ms')];
  });
}

/** What a runner asks of the database, and what that can take. */
function load(server) {
  return inTeam(server, async ({ database, delegate, startRunner, untilAtRest, store, open }) => {
    const [slots, ids, counters] = [4, [], await countersOf(database)];
    async function during(action) {
      const before = await counters();
      const sec = (await time(action)) / 1000;
      const { connections, statements, writes } = await counters();
      return { sec, connections, rate: (statements - before.statements) / sec, writes: writes - before.writes };
    }
    const watch = () => sleep(3000).then(() => during(() => sleep(WINDOW_SEC * 1000)));

    await startRunner(slots);
    const idle = await watch();
    const tasks = await during(async () => {
      while (ids.length < 8) {
        ids.push(await delegate(0, 'auto'));
        await untilAtRest('LANDED');
      }
    });
    const writeRate = await writesPerSecond(open, ids);
    for (let index = 0; index < slots; index++) await delegate(3600);
    await until(async () => (await store.count({ kinds: ['handoff'], statuses: ['RUNNING'] })) === slots);
    const busy = await watch();
    return [
      figure('An idle runner with one repository: connections', idle.connections),
      figure('The same: statements', idle.rate, ' a second'),
      figure('Each busy slot: more connections', (busy.connections - idle.connections) / slots),
      figure('The same, while its agent is silent: more statements', (busy.rate - idle.rate) / slots, ' a second'),
      figure('A task, from delegated to LANDED: writes of records', tasks.writes / ids.length),
      figure('The same: more statements of its runner', ((tasks.rate - idle.rate) * tasks.sec) / ids.length),
      figure(`Writes of a task's record, flushed to disk, from ${ids.length} connections`, writeRate, ' a second'),
    ];
  });
}

/** Below the store, so that this one process spends little on each write, and the server is the limit. */
async function writesPerSecond(open, ids) {
  const writesEach = 500;
  const writers = [];
  for (const id of ids) {
    const { database } = await open();
    const table = new RecordTable(database);
    const stored = (await table.byId([id])).get(id);
    const seen = { revisions: { [id]: stored.fields.revision } };
    writers.push(async () => {
      for (let round = 0; round < writesEach; round++) required(await table.write(stored, seen), 'write');
      await database.close();
    });
  }
  return (ids.length * writesEach * 1000) / (await time(() => Promise.all(writers.map((write) => write()))));
}

/** Runners connect as `bob`, and their engine then acts as `team`. */
async function countersOf({ query }) {
  await query('CREATE EXTENSION pg_stat_statements');
  const sql = `SELECT
    (SELECT commits::int FROM dev_triangle.ledger) AS writes,
    (SELECT count(*)::int FROM pg_stat_activity WHERE datname = current_database() AND usename = 'bob') AS connections,
    (SELECT sum(calls)::int FROM pg_stat_statements JOIN pg_database ON oid = dbid
     WHERE datname = current_database() AND userid::regrole::text IN ('bob', 'team')) AS statements`;
  return async () => (await query(sql))[0];
}
