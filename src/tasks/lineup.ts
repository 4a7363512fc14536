import type { ProviderConfig } from '../../ledger/common.ts';
import type { Store } from '../../ledger/store.ts';
import { getTasks } from '../../ledger/store.ts';
import { hasCode, messageOf, required, TriangleError } from '../base/errors.ts';
import { chooseWorker } from '../core/choose-worker.ts';
import { showingsOf } from '../core/track-record.ts';
import { type Profile, resolveProvider, workersOf } from '../providers/profile.ts';
import { findChoice } from '../providers/profile-schema.ts';
import { shutdownOf } from '../providers/registry.ts';
import type { Runtime } from '../system/runtime.ts';
import type { Delegation } from './input.ts';
import { readyProvider } from './providers.ts';

/** Older results have faded to nearly nothing. */
const RECENT_TASKS = 200;
/** They are looked for among this many, since mere checks and other repositories' tasks come between. */
const LISTED_TASKS = 2000;

/** Who works on a new task. `passedOver` has a warning for each worker that was listed and cannot. */
export interface Lineup {
  worker: ProviderConfig;
  /** Each makes an attempt of its own, and the best is chosen. */
  rivals: ProviderConfig[];
  /** Each takes over when the one before cannot go on. */
  fallbacks: ProviderConfig[];
  passedOver: string[];
  /** Why `worker` is first, where we chose it. */
  choice?: string;
}

/** A list of one worker is no contest. */
export function withOneOrMany(args: Delegation): Delegation {
  if (args.worker && args.workers) throw new TriangleError('invalid_arguments', 'Give either worker or workers.');
  return args.workers?.length === 1 ? { ...args, worker: args.workers[0], workers: undefined } : args;
}

export function lineupFor(runtime: Runtime, profile: Profile, repoPath: string, { worker, workers }: Delegation) {
  if (workers) return competing(runtime, profile, workers);
  if (isAuto(worker, profile)) return byTrackRecord(runtime, profile, repoPath);
  return inLine(runtime, profile, worker ? [worker] : workersOf(profile));
}

/** A provider of the user's own that has this name keeps it. */
export function isAuto(worker: string | undefined, profile?: Profile): boolean {
  return worker?.trim().toLowerCase() === 'auto' && !(profile && findChoice(profile, 'worker', worker));
}

/** Each was asked for by name, so one that is not ready is an error. */
async function competing(runtime: Runtime, profile: Profile, names: readonly string[]): Promise<Lineup> {
  const [worker, ...rivals] = await Promise.all(names.map((name) => readyWorker(runtime, profile, name)));
  return { worker: required(worker, 'worker'), rivals, fallbacks: [], passedOver: [] };
}

/** Those of `names` that are ready, in that order. With no names, the best agent that is installed, and no other. */
async function inLine(runtime: Runtime, profile: Profile, names: readonly string[]): Promise<Lineup> {
  const ready: ProviderConfig[] = [];
  const problems: unknown[] = [];
  for (const name of names.length > 0 ? names : [undefined]) {
    try {
      ready.push(await readyWorker(runtime, profile, name));
    } catch (error) {
      if (!hasCode(error, 'worker_unavailable', 'service_closed')) throw error;
      problems.push(error);
    }
  }
  const [worker, ...fallbacks] = ready;
  if (!worker) throw problems[0];
  return { worker, rivals: [], fallbacks, passedOver: problems.map((error) => `Passed over. ${messageOf(error)}`) };
}

/** The profile's workers that are ready, with the one that the record speaks for in front. The rest keep their order. */
async function byTrackRecord(runtime: Runtime, profile: Profile, repoPath: string): Promise<Lineup> {
  const listed = workersOf(profile);
  if (listed.length === 0) {
    const fix = 'Run `dev-triangle setup`, and make the profile\'s "worker" a list.';
    throw new TriangleError(
      'unknown_provider',
      `auto picks among your profile's workers, and you have no profile. ${fix}`,
    );
  }
  const lineup = await inLine(runtime, profile, listed);
  const { worker: first, fallbacks: others } = lineup;
  if (others.length === 0) {
    return { ...lineup, choice: `auto chose ${first.name}: the profile lists no other worker that is ready.` };
  }
  const showings = await recentShowings(runtime.store, repoPath);
  const { worker: name, why } = chooseWorker([first.name, ...others.map(({ name }) => name)], repoPath, showings);
  const worker = others.find((each) => each.name === name) ?? first;
  const fallbacks = [first, ...others].filter((each) => each !== worker);
  return { ...lineup, worker, fallbacks, choice: `auto chose ${name}: ${why}.` };
}

async function recentShowings(store: Store, repoPath: string) {
  const latest = async (isHere: boolean) =>
    (await store.list({ kinds: ['task'], repoPath: isHere ? repoPath : undefined, limit: LISTED_TASKS }))
      .filter(
        (task) => (task.origin === 'delegate' || task.origin === 'undo') && (task.repoPath === repoPath) === isHere,
      )
      .slice(0, RECENT_TASKS);
  return showingsOf(
    await getTasks(store, [...(await latest(true)), ...(await latest(false))].map(({ id }) => id).reverse()),
  );
}

async function readyWorker(runtime: Runtime, profile: Profile, name: string | undefined): Promise<ProviderConfig> {
  const shutdown = !runtime.team && (await shutdownOf(resolveProvider(profile, 'worker', name), runtime.env));
  if (shutdown) throw shutdown;
  return required(await readyProvider(runtime, profile, 'worker', name), 'worker');
}
