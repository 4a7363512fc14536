import { join } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { clip } from '../../base/text.ts';
import type { Arguments } from '../../base/tool.ts';
import { loadProfile, resolveProvider, workersOf } from '../../providers/profile.ts';
import { choicesFor } from '../../providers/profile-schema.ts';
import { loadProvider, shutdownOf } from '../../providers/registry.ts';
import type { Runtime } from '../../system/runtime.ts';
import { delegateTask } from '../../tasks/delegate.ts';
import { delegateInput } from '../../tasks/input.ts';
import { choices, type JobIndex } from './job-index.ts';

export type DelegateView = Awaited<ReturnType<typeof delegateView>>;
export type Delegated = Awaited<ReturnType<typeof delegate>>;

const { goal, repoPath, worker, workers, land, requestKey } = delegateInput;
export const pageDelegateInput = { goal, repoPath, worker, workers, land, requestKey };

/** What the form offers. `usual` is the profile's choice. */
export async function delegateView(runtime: Runtime, index: JobIndex) {
  const profile = await loadProfile(runtime);
  const installed: string[] = [];
  for (const name of choicesFor(profile, 'worker')) {
    const config = resolveProvider(profile, 'worker', name);
    if (!config || (await shutdownOf(config, runtime.env))) continue;
    if (!(await (await loadProvider(config.kind)).missing(config, runtime.env))) installed.push(name);
  }
  return { repositories: await knownRepositories(index), workers: installed, usual: workersOf(profile) };
}

export async function delegate(runtime: Runtime, index: JobIndex, args: Arguments<typeof pageDelegateInput>) {
  if (!(await knownRepositories(index)).includes(args.repoPath)) {
    const problem = `No job names a repository at ${clip(args.repoPath, 300)}`;
    throw new TriangleError('not_found', `${problem}. Run \`dev-triangle delegate\` there once.`);
  }
  const { id, title, status, warnings } = await delegateTask(runtime, args);
  return { id, title, status, warnings };
}

/** Only their tops: from any other folder, git would go up to a repository that the ledger may not know. */
async function knownRepositories(index: JobIndex): Promise<string[]> {
  const paths = choices(await index.entries(), 'repoPath');
  const areTops = await Promise.all(paths.map((path) => exists(join(path, '.git')).catch(() => false)));
  return paths.filter((_, at) => areTops[at]);
}
