import { setTimeout as sleep } from 'node:timers/promises';
import { processesOf, send } from '../processes.ts';
import { LEASE_MS } from './stage.ts';

/** So that the others get some work done. */
const MAX_MACHINES_DOWN = 2;

/** From just before a lease ends to well after another runner has begun. */
const pastLease = (random) => random.between(0.9 * LEASE_MS, 2 * LEASE_MS);
const briefly = (random) => random.between(100, 0.4 * LEASE_MS);

const restarted = (end) => async (machine, random) => {
  await end(machine);
  // Mostly it is back at once, and retires its predecessor itself.
  await sleep(random.pick([0, 0, pastLease(random)]));
  await machine.start();
};
const killRunner = restarted((machine) => machine.killRunner());
const killMachine = restarted((machine) => machine.killAll());
const freeze = (machine, random) => machine.freeze(pastLease(random));
const cutOff = (machine, random) => stall(machine, pastLease(random), random.pick([true, false]));
const drain = (isHasty) => (machine) => machine.drain(isHasty).then(machine.start);

/** As the faults of one machine, in ../faults.ts. `hit` takes the victim's name. */
export const FAULTS = [
  { name: 'kill a runner', weight: 3, strike: onMachine(killRunner) },
  { name: 'kill its whole machine', weight: 3, strike: onMachine(killMachine) },
  {
    name: 'pause a runner past its lease',
    weight: 2,
    strike: onMachine((each, random) => each.pauseRunner(pastLease(random))),
  },
  { name: 'pause its whole machine past its lease', weight: 3, strike: onMachine(freeze) },
  {
    name: 'pause a runner for less',
    weight: 3,
    strike: onMachine((each, random) => each.pauseRunner(briefly(random)), 'brief'),
  },
  {
    name: 'pause its whole machine for less',
    weight: 4,
    strike: onMachine((each, random) => each.freeze(briefly(random)), 'brief'),
  },
  { name: 'drain a runner', weight: 1, strike: onMachine(drain(false)) },
  { name: 'stop a runner with two signals', weight: 1, strike: onMachine(drain(true)) },
  { name: 'kill a supervisor', weight: 10, strike: killOne('supervisor', ({ machines }) => machines) },
  { name: 'kill a client', weight: 3, strike: killOne('server', ({ seats }) => seats.map(({ box }) => box)) },
  { name: 'cut the connections of a machine', weight: 8, strike: onLine(({ proxy }) => proxy.cut()) },
  {
    name: 'stall them briefly',
    weight: 5,
    strike: onLine((box, random) => stall(box, briefly(random), random.pick([true, false]))),
  },
  { name: 'refuse them briefly', weight: 2, strike: onLine(refuse) },
  { name: 'stall those of a runner past its lease', weight: 3, strike: onMachine(cutOff) },
  { name: 'restart the database', weight: 1, single: 'database', strike: restartDatabase('fast') },
  { name: 'crash the database', weight: 1, single: 'database', strike: restartDatabase('immediate') },
  ...['before', 'after'].flatMap((moment) =>
    Object.entries({ kill: killMachine, pause: freeze, 'cut off': cutOff }).map(([verb, harm]) => ({
      name: `${verb} a machine just ${moment} its push`,
      weight: 1,
      single: moment,
      strike: onPush(moment, harm),
    })),
  ),
  {
    name: 'a teammate pushes',
    weight: 1,
    strike: async ({ remote }, _random, hit) => (await remote.teammatePushes()) && hit(),
  },
  { name: 'a teammate pushes just before a runner', weight: 1, single: 'before', strike: overtakePush },
];

/** Played first in every round, since it is what the lease is for. */
export const OPENING = { name: 'stall those of a runner past its lease', strike: strandAgent };

function onMachine(harm, kind = 'down') {
  return async (stage, random, hit) => {
    const { machines } = stage;
    const isSpared = () =>
      kind === 'down' && machines.filter(({ fault }) => fault === kind).length >= MAX_MACHINES_DOWN;
    for (let looks = 0; looks < 20 && !stage.isWindingDown; looks++) {
      const free = isSpared() ? [] : machines.filter(({ fault }) => !fault);
      const working = free.filter(({ userHome }) => processesOf(userHome).some(({ role }) => role === 'supervisor'));
      const machine = random.pick(working.length > 0 ? working : free);
      if (machine) return strike(machine, kind, hit, () => harm(machine, random));
      await sleep(200);
    }
  };
}

async function strike(machine, kind, hit, harm) {
  machine.fault = kind;
  hit(machine.name);
  await harm();
  machine.fault = undefined;
}

function killOne(role, boxesOf) {
  return async (stage, random, hit) => {
    for (let looks = 0; looks < 10 && !stage.isWindingDown; looks++) {
      const all = boxesOf(stage).flatMap(({ userHome }) => processesOf(userHome));
      const victim = random.pick(all.filter((each) => each.role === role));
      if (victim && send(victim, 'SIGKILL')) {
        stage.witness.killed.push(victim);
        return hit(victim.job);
      }
      await sleep(300);
    }
  };
}

function onLine(harm) {
  return (stage, random, hit) => {
    const box = random.pick(stage.boxes().filter(({ proxy }) => !proxy.isDown));
    if (!box) return undefined;
    hit(box.name);
    return harm(box, random);
  };
}

/** What was held back is then delivered late, or lost. */
function stall({ proxy }, ms, isLost) {
  return whileDown(proxy, async () => {
    proxy.stall();
    await sleep(ms);
    if (isLost) proxy.cut();
  });
}

function refuse({ proxy }, random) {
  return whileDown(proxy, () => {
    proxy.refuse();
    return sleep(briefly(random));
  });
}

/** A long fault may begin during a brief one, and the line is back when both are over. */
async function whileDown(proxy, harm) {
  proxy.isDown = (proxy.isDown ?? 0) + 1;
  await harm();
  if (--proxy.isDown === 0) proxy.resume();
}

function restartDatabase(mode) {
  return ({ server }, _random, hit) => {
    hit();
    return server.restart(mode);
  };
}

/** The remote has the push, and goes on with it at once or only when another runner is landing the same task. */
function onPush(moment, harm) {
  return (stage, random, hit) =>
    stage.remote.ambush(
      moment,
      () => stage.isWindingDown,
      async (home, letGo) => {
        const machine = stage.machines.find(({ userHome, fault }) => userHome === home && !fault);
        if (!machine) return;
        const lettingGo = sleep(random.pick([0, pastLease(random)])).then(letGo);
        await Promise.all([strike(machine, 'down', hit, () => harm(machine, random)), lettingGo]);
      },
    );
}

function overtakePush(stage, _random, hit) {
  const overtake = async () => (await stage.remote.teammatePushes()) && hit();
  return stage.remote.ambush('before', () => stage.isWindingDown, overtake);
}

/** The first agent has just started and would outlast the lease, when its runner is cut off. */
async function strandAgent({ machines }, _random, hit) {
  const hasAgent = ({ userHome }) => processesOf(userHome).some(({ role }) => role === 'agent');
  const machine = machines.find(hasAgent);
  if (!machine) return sleep(100);
  return strike(machine, 'down', hit, () => stall(machine, 2 * LEASE_MS, true));
}
