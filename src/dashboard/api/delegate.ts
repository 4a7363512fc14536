import { join } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { clip } from '../../base/text.ts';
import type { Arguments } from '../../base/tool.ts';
import { loadProfile, type Profile, resolveProvider, workersOf } from '../../providers/profile.ts';
import { choicesFor } from '../../providers/profile-schema.ts';
import { loadProvider, shutdownOf } from '../../providers/registry.ts';
import type { Runtime } from '../../system/runtime.ts';
import { delegateTask } from '../../tasks/delegate.ts';
import { delegateInput } from '../../tasks/input.ts';
import type { Context } from './context.ts';
import { choices } from './job-index.ts';
import { runnersView } from './runners.ts';

export type DelegateView = Awaited<ReturnType<typeof delegateView>>;
export type Delegated = Awaited<ReturnType<typeof delegate>>;

const { goal, repoPath, worker, workers, land, requestKey } = delegateInput;
export const pageDelegateInput = { goal, repoPath, worker, workers, land, requestKey };

/** What the form offers. `usual` is the profile's choice. */
export async function delegateView(context: Context) {
  const { runtime } = context;
  const profile = await loadProfile(runtime);
  const { runners } = await runnersView(runtime);
  const workers = runners
    ? [...new Set(runners.flatMap((runner) => runner.workers))]
    : await installedWorkers(runtime, profile);
  const repositories = await knownRepositories(context);
  return { repositories, workers, usual: workersOf(profile), isTeam: runners !== undefined };
}

async function installedWorkers(runtime: Runtime, profile: Profile): Promise<string[]> {
  const installed: string[] = [];
  for (const name of choicesFor(profile, 'worker')) {
    const config = resolveProvider(profile, 'worker', name);
    if (!config || (await shutdownOf(config, runtime.env))) continue;
    if (!(await (await loadProvider(config.kind)).missing(config, runtime.env))) installed.push(name);
  }
  return installed;
}

export async function delegate(context: Context, args: Arguments<typeof pageDelegateInput>) {
  const { runtime } = context;
  if (!(await knownRepositories(context)).includes(args.repoPath)) {
    const problem = `No job names a repository at ${clip(args.repoPath, 300)}`;
    const next = runtime.team
      ? 'Start `dev-triangle ui` in your clone of it'
      : 'Run `dev-triangle delegate` there once';
    throw new TriangleError('not_found', `${problem}. ${next}.`);
  }
  const task = await delegateTask(runtime, args);
  const { id, title, status, warnings } = task;
  return { id, title, status, warnings: warnings.concat((await runtime.team?.whyStranded(task)) ?? []) };
}

/** Only their tops: from any other folder, git would go up to a repository that the ledger may not know. */
async function knownRepositories({ runtime, index, ownRepository }: Context): Promise<string[]> {
  // A team's records name no checkout, and a task starts from one.
  if (runtime.team) return ownRepository ? [ownRepository] : [];
  const paths = choices(await index.entries(), 'repoPath');
  const areTops = await Promise.all(paths.map((path) => exists(join(path, '.git')).catch(() => false)));
  return paths.filter((_, at) => areTops[at]);
}
