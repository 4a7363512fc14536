import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const RUNNING = ['QUEUED', 'WORKING', 'CHECKING', 'REVIEWING', 'LANDING', 'RUNNING'];
/** After this many supervisors in a row have died, it is right to give up. */
const MAX_STARTS = 20;

/** Holds every final record, and every card that a client was shown on the way, against what really happened. */
export function* trueStates(scene) {
  yield* statusClaims(scene);
  // A contender's record is out of date once its task has taken its attempt in.
  for (const task of scene.tasks.filter(({ taskId }) => !taskId)) yield* keptWork(scene, task);
}

/** The part that holds in a team too, where work is kept in the database. */
export function* statusClaims(scene) {
  const { records, tasks, witness, passes } = scene;
  for (const { id, status, supervision } of records.values()) {
    if (supervision || RUNNING.includes(status)) yield `${id} is still ${status}`;
  }
  yield* handoffFailures(scene);
  for (const task of tasks.filter(({ taskId }) => !taskId)) yield* taskClaims(scene, task);
  for (const { id, status, reason, checks, detail } of witness.cards) {
    if (status === 'VERIFIED' && !passes(checks.tree)) yield `${id} was VERIFIED on a tree that fails`;
    if (reason === 'checks_failed' && passes(checks.tree)) yield `${id} had checks_failed on a sound tree: ${detail}`;
    if (reason === 'no_changes') yield `${id} had no_changes, though its worker made some: ${detail}`;
    if (reason === 'conflict' && !records.get(id)?.goal.includes('intrusive')) yield `${id} had no conflict: ${detail}`;
    if (status === 'LANDED' && records.get(id)?.status !== status) yield `${id} was LANDED and no longer is`;
  }
}

function* taskClaims(scene, task) {
  const { records, landings, pulls, witness, git, find } = scene;
  const { id, status, reason } = task;
  const { rounds, jobId: key = id } = task.attempts[(task.chosen || 1) - 1];
  const { evidence } = rounds.findLast((round) => round.change) ?? {};
  const place = landings.findIndex((landing) => landing.id === id);
  if ((status === 'LANDED') !== place >= 0) yield `${id} is ${status}, and git says otherwise`;
  const hasPull = pulls.some(({ head }) => head.endsWith(id));
  if ((status === 'PR_OPENED') !== hasPull) yield `${id} is ${status}, and GitHub says otherwise`;
  if (status === 'CANCELLED' && !witness.cancelled.some((each) => each.id === id)) yield `nobody cancelled ${id}`;

  if (place >= 0) {
    const { commit, tree } = landings[place];
    const [, name, manner] = /part (\S+) \((\w+)/.exec((records.get(task.undoes?.id) ?? task).goal);
    const notes = manner === 'clashing' ? name.split('.')[0] : name;
    const { batch } = task.landing;
    const isChecked = batch ? scene.tips.some((tip) => tip.tree === batch.tree) : evidence?.tree === tree;
    if (evidence?.outcome !== 'passed' || !isChecked) yield `${id} landed a tree that it had not checked`;
    if (git('diff', '--name-only', `${commit}^`, commit) !== `notes/${notes}\nparts/${name}`) {
      yield `${id} landed something other than its worker's change`;
    } else if (task.undoes) {
      if (find(`${commit}:parts/${name}`)) yield `${id} did not undo ${task.undoes.id}`;
    } else if (git('show', `${commit}:parts/${name}`).includes('sloppy')) yield `${id} landed what was rejected`;
    const before = landings.slice(0, place).map((landing) => landing.id);
    if (!task.after.every((other) => before.includes(other))) yield `${id} landed before ${task.after}`;
  }
  if (status !== 'FAILED') return;
  const hasCause =
    reason === 'dependency_failed'
      ? task.after.some((other) => records.get(other)?.status === 'FAILED')
      : wasHarmed(scene, rounds.at(-1).handoffIds.at(-1)) || wasNeverStarted(scene, id) || wasNeverStarted(scene, key);
  if (!hasCause) yield `${id} is FAILED, though nothing befell its worker: ${task.detail}`;
}

function* keptWork(scene, { id, attempts, chosen }) {
  const { find } = scene;
  const { rounds, jobId: key = id } = attempts[(chosen || 1) - 1];
  const change = rounds.findLast((round) => round.change)?.change;
  if (change && find(`refs/dev-triangle-${key}^{tree}`) !== change.tree) yield `the ref of ${id} is not its change`;
  if (change && !isPatchOf(scene, key, change)) yield `the patch file of ${id} is not its change`;
  for (const { jobId, rounds } of attempts.filter(({ standing }) => standing)) {
    const tree = rounds.findLast((round) => round.change)?.change.tree;
    if (tree && find(`refs/dev-triangle-${jobId}^{tree}`) !== tree) yield `the work of ${jobId} is not in its ref`;
  }
}

function isPatchOf({ home, git }, id, { base, tree }) {
  const written = readFileSync(join(home, 'patches', `${id}.patch`), 'utf8');
  return written.trimEnd() === git('diff', '--binary', base, tree);
}

function* handoffFailures(scene) {
  // A refusal does not name its handoff, so each excuses one run of agy that then ended cleanly.
  let refusals = scene.agy.answers.filter((answer) => answer?.structuredContent?.code === 'disk_full').length;
  for (const { id, kind, taskId, provider, status, detail, lastRun } of scene.records.values()) {
    if (kind !== 'handoff' || !['FAILED', 'TIMED_OUT', 'DEGRADED_NO_RESULT'].includes(status)) continue;
    if (wasHarmed(scene, id) || wasNeverStarted(scene, taskId ?? id)) continue;
    if (provider === 'antigravity' && lastRun?.exitCode === 0 && refusals-- > 0) continue;
    yield `${id} is ${status}, though nothing befell its agent: ${detail}`;
  }
}

/** Its agent or that agent's report server was killed, or the agent itself could not write. */
function wasHarmed({ witness, journal }, handoffId) {
  return (
    witness.killed.some(({ job, role }) => handoffId && job === handoffId && role !== 'supervisor') ||
    journal.some(({ event, handoff, code }) => event === 'crashed' && handoff === handoffId && code === 'ENOSPC')
  );
}

function wasNeverStarted({ witness, records }, id) {
  const kills = witness.killed.filter(({ job, role }) => job === id && role === 'supervisor');
  return kills.length >= MAX_STARTS && /supervisor could not be started/.test(records.get(id)?.detail);
}
