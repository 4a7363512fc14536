// Holds the database and the remote against what the clients were told, and what agents, hooks and triggers recorded.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { violationsOf } from '../audit.ts';
import { landedTreesPass, nothingLost, nothingTwice } from '../promises.ts';
import { jsonLines, readBranch } from '../scene.ts';
import { statusClaims } from '../states.ts';
import { lostRunnersRest, oneAgentAtATime, overlapsOf } from './leases.ts';
import { checkoutsUntouched, nothingLeft, passwordNowhere, runnersStay } from './machines.ts';
import { acknowledgedStays, onlyLandingsArePushed, workIsSaved } from './records.ts';

const all =
  (...checks) =>
  (scene) =>
    checks.flatMap((check) => [...check(scene)]);

const PROMISES = {
  'nothing lost': all(nothingLost, acknowledgedStays, workIsSaved),
  'true state': all(statusClaims, runnersStay),
  'nothing twice': all(nothingTwice, oneAgentAtATime),
  'a lost runner does nothing': lostRunnersRest,
  'landed trees pass': all(landedTreesPass, onlyLandingsArePushed),
  'checkouts untouched': checkoutsUntouched,
  'nothing left behind': nothingLeft,
  'password nowhere': passwordNowhere,
};

export function auditTeam(observations) {
  const repo = mkdtempSync(join(tmpdir(), 'dev-triangle-audit-'));
  try {
    const scene = readScene(observations, repo);
    const { tasks, witness, tables, journal, landings, tips, pushes } = scene;
    const counts = {
      tasks: tasks.length,
      notes: witness.notes.length,
      agents: journal.filter(({ event }) => event === 'started').length,
      'agents that woke beside their successor': new Set(overlapsOf(scene).map(({ first }) => first)).size,
      leases: tables.leases.length,
      'writes under a lease': tables.writes.filter(({ hasLease }) => hasLease).length,
      pushes: pushes.length,
      landings: landings.length,
      'landings in a batch': landings.filter(({ id }) => scene.records.get(id)?.landing?.batch).length,
      'landings while faults struck': tables.writes.filter(isFirstLanded(witness.calmAt)).length,
      'tips of the remote': tips.length + witness.teammate.length,
    };
    return { violations: violationsOf(PROMISES, scene), counts };
  } finally {
    rmSync(repo, { recursive: true });
  }
}

function isFirstLanded(before) {
  const seen = new Set();
  return ({ id, status, at }) => status === 'LANDED' && at < before && !seen.has(id) && seen.add(id);
}

/** `repo` becomes a copy of the remote that also has the work which the database holds. */
function readScene(observations, repo) {
  const { remote, env, tables, witness } = observations;
  cpSync(remote, repo, { recursive: true });
  for (const { content } of tables.artifacts.filter(({ kind }) => kind === 'commit')) {
    execFileSync('git', ['index-pack', '--stdin'], { cwd: repo, env, input: Buffer.from(content, 'base64') });
  }
  const branch = readBranch(repo, env);
  const isOurs = ({ commit }) => !witness.teammate.includes(commit);
  const records = new Map(tables.records.map(({ fields }) => [fields.id, fields]));
  return {
    ...observations,
    ...branch,
    records,
    tasks: [...records.values()].filter(({ kind }) => kind === 'task'),
    journal: jsonLines(observations.journal),
    pushes: jsonLines(observations.pushes),
    landings: branch.landings.filter(isOurs),
    tips: branch.tips.filter(isOurs),
    // An agent's turn that was under way on a lost runner is repeated, so neither its report nor its files are owed.
    witness: { ...witness, cancelled: witness.cancelled.map(({ id }) => ({ id })) },
    reports: [],
    ...{ sessions: [], pulls: [], agy: { runs: [], answers: [] } },
  };
}
