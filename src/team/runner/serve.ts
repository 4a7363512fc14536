import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, required, TriangleError } from '../../base/errors.ts';
import { withLock } from '../../base/lock.ts';
import { plural } from '../../base/text.ts';
import { Bell } from '../../base/watch.ts';
import { refuseInsideWorker } from '../../scheduler/queue.ts';
import { identify, isAlive } from '../../system/process-table.ts';
import type { Runtime } from '../../system/runtime.ts';
import { listenersOf } from '../../tasks/listeners.ts';
import { joinTeam, type TeamRuntime } from '../join.ts';
import { readRoster, retire } from '../roster.ts';
import { Attendant } from './attendant.ts';
import { serveAsChannel } from './channel.ts';
import { type Engine, startEngine } from './engine.ts';
import { BEATS_PER_LEASE, Heartbeat } from './heartbeat.ts';
import { type LeaseFile, readLeaseFile, writeLeaseFile } from './lease-file.ts';
import { prepareOffer } from './offer.ts';
import { pruneDatabase, sweep } from './sweep.ts';

const RETRY_MS = 2000;
const PRUNE_MS = 60 * 60_000;
/** For a database that does not answer while we leave. The lease then runs out by itself. */
const FAREWELL_MS = 5000;

interface RunnerOptions {
  repos: string[];
  name: string;
  slots?: number;
  leaseSec: number;
  /** Take no more work, and return once what is running has come to rest. */
  drain: AbortSignal;
  /** After `drain`: end the agents, hand their jobs on, and return. */
  stop: AbortSignal;
  say(line: string): void;
}

/** Does the team's work until it is told to leave. Whenever it has lost its lease, it joins again as a new runner. */
export async function serveTeam(local: Runtime, options: RunnerOptions): Promise<void> {
  refuseInsideWorker(local.env);
  const { name, leaseSec, drain, stop, say } = options;
  // A wrong URL is an error now. From here on, the database is waited for.
  const probe = await joinTeam(local);
  await readRoster(probe.database).finally(() => probe.database.close());
  const runtime = await joinTeam(local, { isPatient: true });
  const self = required(await identify(process.pid), 'process');
  const own = { ...(await prepareOffer(local, options, say)), name, process: self, until: 0 };
  own.offer.isChannel = Boolean((await listenersOf(local)).command);
  await retire(runtime.database, await claimHome(local, { ...own, id: '' }));

  while (!drain.aborted) {
    const lease = { ...own, id: randomUUID() };
    const heartbeat = new Heartbeat(runtime, lease, leaseSec);
    const attendant = new Attendant(runtime, lease, heartbeat.lost, say);
    const leave = AbortSignal.any([drain, attendant.unfit]);
    const working = heartbeat
      .start()
      .then(() => work(runtime, lease, heartbeat, attendant, { ...options, drain: leave }));
    await Promise.race([working, aborted(stop)]).finally(() => heartbeat.giveUp());
    await attendant.idle();
    await Promise.race([retire(runtime.database, lease.id), aborted(leave).then(() => sleep(FAREWELL_MS))]);
    attendant.unfit.throwIfAborted();
  }
}

/** Two runners in one home folder would share a job's folders. Returns the id of the last one that was here. */
function claimHome({ paths }: Runtime, lease: LeaseFile): Promise<string | undefined> {
  return withLock(join(paths.home, 'runner.lock'), async () => {
    const last = await readLeaseFile(paths);
    if (last && (await isAlive(last.process))) {
      const next = 'Stop it, or give this one another DEV_TRIANGLE_HOME.';
      throw new TriangleError('runner_exists', `A runner (pid ${last.process.pid}) is using ${paths.home}. ${next}`);
    }
    await writeLeaseFile(paths, lease);
    return last?.id;
  });
}

/** One lease's worth of work. */
async function work(
  runtime: TeamRuntime,
  lease: LeaseFile,
  heartbeat: Heartbeat,
  attendant: Attendant,
  options: RunnerOptions,
) {
  const { leaseSec, drain, say } = options;
  const jobEnded = new Bell();
  let engine: Engine;
  try {
    engine = await startEngine(runtime, lease, (...entry) => attendant.attend(...entry).finally(jobEnded.ring));
  } catch (error) {
    say(`The queue could not be opened (${messageOf(error)}). Trying again.`);
    return sleep(RETRY_MS);
  }
  await heartbeat.become('ready');
  const { slots, providers, repositories } = lease.offer;
  const agents = providers.map(({ name }) => name).join(', ') || 'no agent';
  say(`${lease.name} is ready: ${plural(slots, 'slot')} with ${agents}, for ${repositories.join(', ')}`);

  const leaving = AbortSignal.any([drain, heartbeat.lost]);
  const sweeping = keepSweeping(
    runtime,
    engine,
    attendant,
    () => jobEnded.wait((leaseSec * 1000) / BEATS_PER_LEASE, leaving),
    leaving,
  );
  const telling = lease.offer.isChannel && serveAsChannel(runtime, leaving);
  await aborted(leaving);
  say(
    heartbeat.lost.aborted
      ? 'The lease is lost. Ending the agents, and joining again.'
      : 'Draining: it finishes its jobs and takes no more. Signal again to hand them on now.',
  );
  await Promise.all([engine.stop(), heartbeat.become('draining'), attendant.drain(), sweeping, telling]);
}

async function keepSweeping(
  runtime: TeamRuntime,
  engine: Engine,
  attendant: Attendant,
  pause: () => Promise<void>,
  leaving: AbortSignal,
) {
  const chore = (done: Promise<void>) =>
    done.catch((err) => leaving.aborted || runtime.log('warn', 'a sweep failed', { err }));
  for (let prunedAt = 0; !leaving.aborted; await pause()) {
    await chore(sweep(runtime, engine));
    await chore(attendant.tidy());
    if (Date.now() - prunedAt < PRUNE_MS) continue;
    prunedAt = Date.now();
    await chore(pruneDatabase(runtime));
  }
}

async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}
