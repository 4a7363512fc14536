import { join } from 'node:path';
import { awaitsDecision, isCheckOnly, type TaskRecord } from '../../../ledger/task.ts';
import { tolerating } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { ownCommitsOf } from '../../core/own-commits.ts';
import { attemptOf } from '../../core/rounds.ts';
import { tryGit } from '../../system/git.ts';
import type { Team } from '../../system/team.ts';
import { hasWorkByHand } from '../../tasks/by-hand/edits.ts';
import { checkoutOf, workFolderOf } from '../../tasks/change.ts';
import type { TeamRuntime } from '../join.ts';
import { missingIn, sharePack } from '../travel.ts';

export type Destination = Awaited<ReturnType<Team['repositoryOf']>>;

/** How the team names a local task's repository and branch. Undefined when that is gone, or has no remote. */
export function destinations({ team }: TeamRuntime): (task: TaskRecord) => Promise<Destination | undefined> {
  const known = new Map<string, Destination | undefined>();
  return async ({ repoPath, branch }) => {
    const place = JSON.stringify([repoPath, branch]);
    if (!known.has(place) && (await exists(join(repoPath, '.git')))) {
      const found = await tolerating(['no_remote'], team.repositoryOf(repoPath, branch));
      known.set(place, found);
    }
    return known.get(place);
  };
}

/** Shares the task's commits, less those of earlier rounds that git has collected. */
export async function shareCommits({ artifacts }: TeamRuntime, task: TaskRecord): Promise<void> {
  const own = ownCommitsOf(task);
  const missing = await missingIn(
    task.repoPath,
    own.flatMap(({ commit, base }) => [commit, base]),
  );
  for (const each of own) {
    if (!missing.has(each.commit) && !missing.has(each.base)) await sharePack(artifacts, task.repoPath, each);
  }
}

/** A folder with work that no commit holds, and that a runner would therefore go on without. */
export async function folderWithWork(runtime: TeamRuntime, task: TaskRecord): Promise<string | undefined> {
  const folder = workFolderOf(runtime.paths, task);
  if (attemptOf(task).workspace && (await exists(folder))) return folder;
  return (await hasWorkByHand(runtime, task)) ? checkoutOf(runtime.paths, task.id, 'open') : undefined;
}

/** What keeps the team from going on with a task that waits for a decision. It goes by git's last word from the remote. */
export async function obstacleTo(task: TaskRecord, destination: Destination | undefined): Promise<string | undefined> {
  const { status, repoPath, base } = task;
  if (!awaitsDecision(status) || isCheckOnly(task) || task.taskId) return undefined;
  if (!destination)
    return `The team can only read it: ${repoPath} is gone or has no remote. Add one, and import again.`;
  if (!base) return undefined;
  const { stdout } = await tryGit(repoPath, ['for-each-ref', '--count=1', '--contains', base, 'refs/remotes']);
  return stdout
    ? undefined
    : `It starts from ${base.slice(0, 12)}, which is not pushed. Push that before the team goes on.`;
}
