import { setTimeout as sleep } from 'node:timers/promises';
import { auditTeam } from '../audit/team/audit.ts';
import { leftIn } from '../audit/team/machines.ts';
import { orchestrator } from '../orchestrator.ts';
import { processesOf } from '../processes.ts';
import { partNamesOf } from '../stories.ts';
import { FAULTS, OPENING } from './faults.ts';
import { readTables } from './recorder.ts';
import { buildStage, LEASE_MS } from './stage.ts';
import { SHORT_STORIES, TEAM_STORIES } from './stories.ts';

const MAX_GAP_MS = 4000;

/** The campaign on a team's machines. */
export function teamForm({ short }) {
  const stories = short ? SHORT_STORIES : TEAM_STORIES;
  return {
    title: 'Crash campaign of a team',
    faults: FAULTS,
    faultsPerRound: 250,
    stories,
    spreadMs: short ? 0 : 30_000,
    buildStage: (signal) => buildStage(partNamesOf(stories), signal),
    dealing: (stage) => ({ kinds: FAULTS, opening: OPENING, gap: (random) => letPass(stage, random) }),
    addNote: async ({ seats, witness }, random) => orchestrator(random.pick(seats)).note(random.pick(witness.jobs).id),
    comeToRest,
    observe,
    audit: auditTeam,
  };
}

/** The gap is measured in the supervisors' writes too, so that a slow machine gets as much done between two faults. */
async function letPass({ query }, random) {
  const sql = 'SELECT count(*)::int FROM recorder.writes WHERE has_lease';
  const writesSoFar = () =>
    query(sql).then(
      ([{ count }]) => count,
      () => Number.NaN,
    );
  const [wanted, latest] = [random.between(0, 14) + (await writesSoFar()), Date.now() + MAX_GAP_MS];
  await sleep(random.between(50, 500));
  while (!((await writesSoFar()) >= wanted) && Date.now() < latest) await sleep(100);
}

/** The runners get a few leases' time to tidy up after those that were lost. Then they drain, and the clients leave. */
async function comeToRest(stage) {
  const { query, machines, seats, signal } = stage;
  const pause = () => sleep(200, undefined, { signal });
  while ((await query('SELECT FROM dev_triangle.records WHERE is_running')).length > 0) await pause();
  const latest = Date.now() + 3 * LEASE_MS;
  while (machines.some(({ home }) => leftIn(home).length > 0) && Date.now() < latest) await pause();
  await Promise.all([...machines.map((machine) => machine.drain()), ...seats.map(({ control }) => control.close())]);
  while (processesIn(stage).length > 0) await pause();
}

async function observe(stage) {
  const { server, remote, desk, journal, witness, seats, folders } = stage;
  return {
    ...{ remote: remote.url, pushes: remote.pushes, env: desk.env, journal, witness, folders },
    secret: server.secret,
    tables: await readTables(stage),
    homes: stage.boxes().map(({ home }) => home),
    checkouts: seats.map(({ member, repo, fingerprint }) => ({ member, repo, fingerprint })),
    processes: processesIn(stage),
  };
}

function processesIn(stage) {
  return stage.boxes().flatMap(({ userHome }) => processesOf(userHome));
}
