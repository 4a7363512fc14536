import { existsSync, readFileSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { orchestrator } from './orchestrator.ts';
import { isStillRunning, processesOf, processOf, send } from './processes.ts';

const ROLES = ['server', 'supervisor', 'agent', 'report server', 'check', 'notifier'];
const ROUTES = ['create', 'message', 'approve', 'get', 'activities', 'list'];
const AMBUSH_MS = 8000;

/**
 * Each fault calls `hit` if and when it finds a victim, and resolves once its effect is over. `weight` is its number
 * of cards in the deck. Of one that is `single`, only one is under way at a time.
 */
export const FAULTS = [
  ...ROLES.flatMap((role) => [
    { name: `kill ${role}`, weight: role === 'supervisor' ? 5 : 2, strike: onOne(role, kill) },
    { name: `pause ${role}`, weight: role === 'check' ? 1 : 2, strike: onOne(role, pause) },
  ]),
  { name: 'kill deputy', weight: 1, strike: onOne('deputy', kill) },
  { name: 'kill all of them at once', weight: 1, strike: killAll },
  { name: 'kill a writer in mid-commit', weight: 1, single: 'writer', strike: killWriter },
  { name: 'pause a writer until it is overtaken', weight: 1, single: 'writer', strike: pauseWriter },
  { name: 'kill a supervisor as the branch moves', weight: 2, single: 'landing', strike: killLander },
  { name: 'Jules drops a request', weight: 2, strike: onRequest(() => ({ drop: true })) },
  { name: 'Jules fails a request', weight: 2, strike: onRequest(({ pick }) => ({ status: pick([500, 502, 503]) })) },
  { name: 'Jules delays a request', weight: 2, strike: onRequest(({ between }) => ({ delayMs: between(300, 3000) })) },
  { name: 'kill the callers as Jules acts', weight: 1, strike: killCallers },
  { name: 'fill the disk', weight: 1, single: 'disk', needsDisk: true, strike: fillDisk },
  { name: 'fill the disk as a job writes', weight: 2, single: 'writing', needsDisk: true, strike: fillOnWrite },
  { name: 'fill the disk as the branch moves', weight: 1, single: 'landing', needsDisk: true, strike: fillOnLanding },
];

function onOne(role, harm) {
  return async (stage, random, hit) => {
    // Some live for a fraction of a second, so it looks more than once.
    for (let looks = 0; looks < 20 && !stage.isCalm; looks++) {
      const victim = random.pick(processesOf(stage.box.userHome).filter((each) => each.role === role));
      if (victim) return harm(stage, victim, hit, random);
      await sleep(150);
    }
  };
}

function kill({ witness }, victim, hit) {
  if (!victim || !send(victim, 'SIGKILL')) return;
  witness.killed.push(victim);
  hit?.();
}

/** Often for longer than a lock takes to go stale. */
async function pause(_stage, victim, hit, random) {
  if (!send(victim, 'SIGSTOP')) return;
  hit();
  await sleep(random.between(200, 4500));
  send(victim, 'SIGCONT');
}

function killAll(stage, _random, hit, roles = [...ROLES, 'deputy']) {
  const victims = processesOf(stage.box.userHome).filter(({ role }) => roles.includes(role));
  for (const victim of victims) kill(stage, victim);
  if (victims.length > 0) hit();
}

async function killWriter(stage, _random, hit) {
  kill(stage, await stopWriter(stage), hit);
}

/** The sleeping laptop: the writer has read the ledger, and wakes only after a later write has been acknowledged. */
export async function pauseWriter(stage, _random, hit) {
  const writer = await stopWriter(stage);
  if (!writer) return;
  hit();
  try {
    const user = orchestrator(stage);
    // One for each server, since the writer may be one of them.
    await Promise.any([0, 1, 2].map((index) => user.note(`old-${index}`)));
  } finally {
    send(writer, 'SIGCONT');
  }
}

/** Stops a process that has written its new ledger and not yet renamed it. A draft's name starts with the pid. */
function stopWriter(stage) {
  const { box } = stage;
  const drafts = join(box.home, '.drafts');
  const isWritten = (name) => statSync(join(drafts, name), { throwIfNoEntry: false })?.size > 0;
  return ambush(stage, drafts, (name) => {
    const writer = isWritten(name) && processOf(box.userHome, Number.parseInt(name, 10));
    if (!writer || !send(writer, 'SIGSTOP')) return undefined;
    for (let looks = 0; looks < 2000 && isStillRunning(writer); looks++);
    if (isWritten(name)) return writer;
    send(writer, 'SIGCONT');
    return undefined;
  });
}

function killLander(stage, _random, hit) {
  return asBranchMoves(stage, () => {
    const { jobs } = JSON.parse(readFileSync(join(stage.box.home, 'jobs.json'), 'utf8'));
    const owners = jobs.flatMap(({ status, supervision }) => (status === 'LANDING' && supervision?.owner) || []);
    for (const { pid } of owners) kill(stage, processOf(stage.box.userHome, pid), hit);
    return true;
  });
}

async function fillOnLanding(stage, random, hit) {
  if (await asBranchMoves(stage, () => true)) await fillDisk(stage, random, hit);
}

async function fillOnWrite(stage, random, hit) {
  const folder = join(stage.box.home, random.pick(['patches', 'worktrees', 'spool', 'antigravity-results']));
  if (existsSync(folder) && (await ambush(stage, folder, () => true))) await fillDisk(stage, random, hit);
}

function asBranchMoves(stage, react) {
  return ambush(stage, join(stage.repo, '.git/refs/heads'), react);
}

async function fillDisk({ disk }, random, hit) {
  disk.fill(random.pick([0, 0, 4096, 16_384, 65_536]));
  hit();
  await sleep(random.between(200, 2500));
  disk.clear();
}

function onRequest(choose) {
  return ({ jules }, random, hit) =>
    jules.fault({ on: random.pick(ROUTES), when: random.pick(['before', 'after']), ...choose(random), stall: hit });
}

/** The service has acted, and whoever asked never hears of it. */
function killCallers(stage, random, hit) {
  const stall = () => stage.isCalm || killAll(stage, random, hit, ['server', 'supervisor']);
  stage.jules.fault({ on: random.pick(['create', 'message', 'approve']), when: 'after', stall });
}

/** The first truthy answer of `react` to a change in `folder`, or undefined when none comes in time. */
function ambush({ signal }, folder, react) {
  return new Promise((resolve) => {
    const finish = (result) => {
      watcher.close();
      clearTimeout(timer);
      resolve(result);
    };
    const watcher = watch(folder, { signal }, (_event, name) => {
      const result = react(name);
      if (result) finish(result);
    });
    const timer = setTimeout(finish, AMBUSH_MS);
  });
}
