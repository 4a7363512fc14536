import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { PROJECT, writeFiles } from '../../support/sandbox.ts';
import { startPostgres } from '../../team/support/postgres.ts';
import { createTeam } from '../../team/support/team.ts';
import { fingerprintOf } from '../audit/team/machines.ts';
import { serverPool } from '../clients.ts';
import { processesOf, send } from '../processes.ts';
import { projectFiles, USER_FILES } from '../project.ts';
import { runnerMachine } from './machine.ts';
import { RECORDER } from './recorder.ts';
import { watchRemote } from './remote.ts';

export const LEASE_MS = 4000;
/** Longer than it takes to lose a lease and start the job again elsewhere. */
const LINGER_MS = 2.5 * LEASE_MS;
const MEMBERS = ['ada', 'bob'];
/** The slots of each runner. Those that differ have a queue of their own. */
const RUNNERS = { north: 3, east: 3, south: 3, west: 2 };

/** One round's team: a database, a remote, and members and runners that each have their own HOME and their own line. */
export async function buildStage(names, signal) {
  // A crash of the server loses nothing that the system has, so only a power cut would need the flush.
  const server = await startPostgres({ settings: { fsync: 'off' } });
  const team = await createTeam(server, { files: projectFiles(names) });
  /** What the clients were told and what was done to the machines: all that the audit takes on trust. */
  const witness = {
    ...{ jobs: [], notes: [], cards: [], cancelled: [], answers: [], refusals: [] },
    ...{ killed: [], freezes: [], runs: [], teammate: [] },
  };
  const desk = await team.machine('guest', { env: { DEV_TRIANGLE_DATABASE_URL: '' } });
  const remote = watchRemote(team.remote, desk, witness);
  const journal = join(desk.root, 'journal.jsonl');
  writeFileSync(journal, '');

  const pool = new pg.Pool({ connectionString: team.database.url('postgres'), max: 1 }).on('error', () => {});

  const stage = {
    ...{ server, remote, desk, journal, witness, signal },
    seats: [],
    machines: [],
    /** What is kept of a round with violations. */
    folders: { desk: desk.root, remote: dirname(remote.url) },
    /** Set once the faults have stopped. */
    isCalm: false,
    /** As the superuser, past every proxy. */
    query: async (sql) => (await pool.query(sql)).rows,
    boxes: () => [...stage.seats.map(({ box }) => box), ...stage.machines],
    async dispose() {
      for (const each of stage.boxes().flatMap(({ userHome }) => processesOf(userHome))) send(each, 'SIGKILL');
      await pool.end();
      await team.dispose().finally(server.dispose);
    },
  };
  for (const member of MEMBERS) stage.seats.push(await seatOf(stage, team, member));
  // The first connection makes the schema.
  await stage.seats[0].control.insist('job_list', {});
  await stage.query(RECORDER);
  for (const [index, [name, slots]] of Object.entries(RUNNERS).entries()) {
    stage.machines.push(await machineOf(stage, team, MEMBERS[index % MEMBERS.length], { name, slots }));
  }
  await Promise.all(stage.machines.map((machine) => machine.start()));
  return stage;
}

/** The stage as a member sees it, who has a checkout with uncommitted work, a client, and no agent. */
async function seatOf(stage, team, member) {
  const { witness, signal } = stage;
  const box = await team.machine(member, { proxied: true });
  const repo = box.clone();
  writeFiles(repo, USER_FILES);
  box.git(repo, 'add', 'staged.txt');
  stage.folders[member] = box.root;
  const control = serverPool(box, 'control', 1, {
    signal,
    onRefusal: (tool, refusal) => witness.refusals.push({ tool, ...refusal }),
    onAnswer: (tool, input, answer) => witness.answers.push({ member, tool, input, answer }),
  });
  return Object.assign(Object.create(stage), { member, box, repo, control, fingerprint: fingerprintOf(repo) });
}

async function machineOf(stage, team, owner, flags) {
  const env = { NODE_OPTIONS: `--require "${join(import.meta.dirname, 'tag.cjs')}"` };
  const box = await team.machine(owner, { proxied: true, env });
  const agent = (role) => ({
    kind: 'command',
    command: [process.execPath, join(PROJECT, 'test/chaos/agent.mjs'), role, stage.journal, `${LINGER_MS}`],
  });
  const providers = { local: agent('worker'), bungler: agent('bungler'), picky: agent('verifier') };
  box.profile({ worker: 'local', verifier: 'picky', providers, sandbox: { write: [stage.journal] } });
  stage.remote.admit(box);
  stage.folders[flags.name] = box.root;
  return runnerMachine(box, { ...flags, lease: LEASE_MS / 1000 }, stage);
}
