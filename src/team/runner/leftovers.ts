import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { getTasks, type Store } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { ifExists, replaceFile, uniqueName } from '../../base/files.ts';
import { fileName, type HomePaths, jobFolder } from '../../base/home.ts';
import { workplaceOf } from '../../core/attempts.ts';
import { endRuns } from '../../system/spooled-run.ts';
import { checkoutOf } from '../../tasks/change.ts';
import { isKept, KEPT_FOLDERS } from '../../workspaces/kept.ts';
import { unparkWorkspace } from '../../workspaces/parking.ts';
import { emptyFolder, removeFolder } from '../../workspaces/remove.ts';

/** The jobs that have a folder in this home. */
export async function jobsWithFolders({ worktrees, spool }: HomePaths): Promise<Set<string>> {
  const names = await Promise.all([worktrees, spool].map((folder) => ifExists(readdir(folder))));
  return new Set(names.flatMap((each) => each ?? []));
}

/** The tasks that work in a job's folders: its own, and for a contender the task that goes on with its attempt. */
export async function usersOfFolders(store: Store, id: string): Promise<TaskRecord[]> {
  const own = await getTasks(store, [id]);
  const parents = await getTasks(
    store,
    own.flatMap(({ taskId }) => taskId ?? []),
  );
  return [...own, ...parents.filter((parent) => workplaceOf(parent) === id)];
}

/** Whether nobody will tidy up after them in this home. A task that lands in another's batch has no last supervisor. */
export function haveLeft(users: TaskRecord[], homeId: string): boolean {
  const hasLanded = users.some(({ status, supervision }) => status === 'LANDED' && !supervision);
  return hasLanded || (users.length > 0 && users.every(({ runner }) => runner && runner.home !== homeId));
}

/**
 * Ends and removes what a job has left in this home folder. A folder that a person has opened is theirs, and one with
 * work that no commit holds is only moved out of the way.
 */
export async function removeLeftovers(paths: HomePaths, id: string): Promise<void> {
  await removeRuns(paths, id);
  const folder = jobFolder(paths.worktrees, id);
  const work = checkoutOf(paths, id, 'work');
  if (await isKept({ folder: work })) {
    await unparkWorkspace(work);
    await mkdir(join(paths.home, KEPT_FOLDERS), { recursive: true });
    await ifExists(replaceFile(work, join(paths.home, KEPT_FOLDERS, `${fileName(id)}-${uniqueName()}`)));
  }
  const isOpened = (await ifExists(readdir(folder)))?.includes('open');
  await (isOpened ? emptyFolder(folder, ['open', 'open.state']) : removeFolder(folder));
}

export async function removeRuns({ spool }: HomePaths, id: string): Promise<void> {
  await endRuns(jobFolder(spool, id));
  await removeFolder(jobFolder(spool, id));
}
