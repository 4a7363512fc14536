import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { openPostgres } from '../ledger/postgres/open.ts';
import { suiteFile } from '../test/support/tasks.ts';
import { startPostgres } from '../test/team/support/postgres.ts';
import { createTeam } from '../test/team/support/team.ts';
import { atMost, figure, medians, percentile, ratio, time, until } from './measure.ts';

const TASKS = Number(process.env.TEAM_TASKS ?? 200);
/** Four runners share this machine's cores, so a worker waits long enough that those are not the limit. */
const WAIT_SEC = Number(process.env.TEAM_WAIT_SEC ?? 5);
const SLOTS = 2;
/** Two beats and two sweeps of a runner. */
const WINDOW_SEC = 20;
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
      delegate: async (more) => (await call('task_delegate', { goal: 'Wait', repoPath, ...ROLES, ...more })).job.id,
      async startRunner(waitSec, slots = SLOTS) {
        const machine = await made.machine('bob');
        const command = ['sh', '-c', `sleep ${waitSec}; echo done > $DEV_TRIANGLE_HANDOFF`];
        machine.profile({ ...ROLES, providers: { waiting: { kind: 'command', command } } });
        return machine.startRunner({ slots });
      },
      /** Asks rarely and cheaply, so that asking takes nothing from the runners. */
      async untilAtRest(status) {
        const anyRunning = 'SELECT FROM dev_triangle.records WHERE is_running LIMIT 1';
        while ((await database.query({ parse: Boolean }, anyRunning)).length > 0) await sleep(250);
        const odd = (await store.list({ kinds: ['task'] })).find((task) => task.status !== status);
        if (odd) throw new Error(`${odd.id} is ${odd.status}.`);
      },
    });
  } finally {
    await database.close();
    await made.dispose();
  }
}

/** From the runners' start, with every task queued already, until the last is VERIFIED. */
async function runners(server) {
  const finish = (count) =>
    inTeam(server, async ({ delegate, startRunner, untilAtRest }) => {
      for (let index = 0; index < TASKS; index++) await delegate();
      const before = busySec();
      const elapsed = await time(async () => {
        await Promise.all(Array.from({ length: count }, () => startRunner(WAIT_SEC)));
        await untilAtRest('VERIFIED');
      });
      return { sec: elapsed / 1000, cpuSec: busySec() - before };
    });
  const [four, one] = [await finish(4), await finish(1)];
  const busy = Math.round((100 * four.cpuSec) / four.sec / cpus().length);
  return [
    {
      name: `Four runners against one: ${TASKS} tasks that wait ${WAIT_SEC} s, ${SLOTS} slots each`,
      result: `${(one.sec / four.sec).toFixed(2)}× (${four.sec.toFixed(0)} against ${one.sec.toFixed(0)} s)`,
      target: '≥ 3.5× faster',
      met: one.sec >= 3.5 * four.sec,
    },
    figure('Processor time for one of those tasks, the database included', four.cpuSec / TASKS, ` s (${busy}% busy)`),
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
        return ratio(`${name} with 100,000 records, against 100`, ...(await medians(51, ...sides)), 2);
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
  const runner = await startRunner(0);
  const id = await delegate({ land: 'auto' });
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

/** What runners ask of the database, and what it can take. */
async function load(server) {
  return [...(await inTeam(server, costOfRunner)), ...(await inTeam(server, costOfTask))];
}

async function costOfRunner({ database, delegate, startRunner, store }) {
  const [slots, counters] = [4, await countersOf(database)];
  async function watch() {
    await sleep(3000);
    const before = await counters();
    await sleep(WINDOW_SEC * 1000);
    const { connections, statements } = await counters();
    return { connections, rate: (statements - before.statements) / WINDOW_SEC };
  }
  await startRunner(3600, slots);
  const idle = await watch();
  for (let index = 0; index < slots; index++) await delegate();
  await until(async () => (await store.list({ kinds: ['handoff'], statuses: ['RUNNING'] })).length === slots);
  const busy = await watch();
  return [
    figure('Connections of an idle runner', idle.connections),
    figure('Statements of an idle runner with one repository', idle.rate, ' a second'),
    figure('More connections for each busy slot', (busy.connections - idle.connections) / slots),
    figure(
      'More statements for each busy slot, while its agent is silent',
      (busy.rate - idle.rate) / slots,
      ' a second',
    ),
  ];
}

async function costOfTask({ database, delegate, startRunner, untilAtRest, open }) {
  const [ids, counters] = [[], await countersOf(database)];
  await startRunner(0);
  const before = await counters();
  while (ids.length < 8) {
    ids.push(await delegate({ land: 'auto' }));
    await untilAtRest('LANDED');
  }
  const after = await counters();
  const perTask = (name) => (after[name] - before[name]) / ids.length;

  const clients = await Promise.all(ids.map(open));
  const writesEach = 250;
  const write = async ({ store, database }, index) => {
    for (let round = 0; round < writesEach; round++) await store.update(ids[index], () => ({ title: `${round}` }));
    await database.close();
  };
  const elapsed = await time(() => Promise.all(clients.map(write)));
  return [
    figure('Writes of records for a task, from delegated to LANDED', perTask('commits')),
    figure("Statements for that task, with the runner's own meanwhile", perTask('statements')),
    figure(
      `Writes of tasks by ${ids.length} clients in one process`,
      (ids.length * writesEach) / (elapsed / 1000),
      ' a second',
    ),
  ];
}

/** Statements of members and runners, and connections of runners, which are those of the role `bob`. */
async function countersOf({ query }) {
  await query('CREATE EXTENSION pg_stat_statements');
  const sql = `SELECT
    (SELECT commits::int FROM dev_triangle.ledger),
    (SELECT count(*)::int FROM pg_stat_activity WHERE datname = current_database() AND usename = 'bob') AS connections,
    (SELECT sum(calls)::int FROM pg_stat_statements JOIN pg_database ON oid = dbid
     WHERE datname = current_database() AND userid <> 'postgres'::regrole) AS statements`;
  return async () => (await query(sql))[0];
}
