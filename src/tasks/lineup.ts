import type { ProviderConfig } from '../../ledger/common.ts';
import { hasCode, messageOf, required, TriangleError } from '../base/errors.ts';
import { type Profile, resolveProvider } from '../providers/profile.ts';
import { shutdownOf } from '../providers/registry.ts';
import type { Runtime } from '../system/runtime.ts';
import { readyProvider } from './providers.ts';

/** Who works on a new task. `passedOver` has a warning for each worker that was listed and cannot. */
export interface Lineup {
  worker: ProviderConfig;
  rivals: ProviderConfig[];
  fallbacks: ProviderConfig[];
  passedOver: string[];
  /** Why `worker` is first, where we chose it. */
  choice?: string;
}

/** A list of one worker is no contest. */
export function withOneOrMany<Args extends { worker?: string; workers?: string[] }>(args: Args): Args {
  if (args.worker && args.workers) throw new TriangleError('invalid_arguments', 'Give either worker or workers.');
  return args.workers?.length === 1 ? { ...args, worker: args.workers[0], workers: undefined } : args;
}

/** Each was asked for by name, so one that is not ready is an error. */
export async function competing(runtime: Runtime, profile: Profile, names: readonly string[]): Promise<Lineup> {
  const [worker, ...rivals] = await Promise.all(names.map((name) => readyWorker(runtime, profile, name)));
  return { worker: required(worker, 'worker'), rivals, fallbacks: [], passedOver: [] };
}

/** Those of `names` that are ready, in that order. With no names, the best agent that is installed, and no other. */
export async function inLine(runtime: Runtime, profile: Profile, names: readonly string[]): Promise<Lineup> {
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

async function readyWorker(runtime: Runtime, profile: Profile, name: string | undefined): Promise<ProviderConfig> {
  const shutdown = !runtime.team && (await shutdownOf(resolveProvider(profile, 'worker', name), runtime.env));
  if (shutdown) throw shutdown;
  return required(await readyProvider(runtime, profile, 'worker', name), 'worker');
}
