import type { Opened } from '../../../ledger/attempt.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { editsLeftOut } from '../../checks/running/work-folder.ts';
import type { Runtime } from '../../system/runtime.ts';
import { findWork, type Work } from '../../workspaces/collect.ts';
import { hasSubmoduleWork } from '../../workspaces/submodules.ts';
import { checkoutOf } from '../change.ts';
import { openedIn } from './opened.ts';

type Home = Pick<Runtime, 'paths' | 'team'>;

/** What the task's opened folder holds, if it has one. */
export async function readOpened(
  { paths, team }: Home,
  task: TaskRecord,
): Promise<{ opened: Opened; work: Work } | undefined> {
  const opened = openedIn(task, team?.home);
  const folder = checkoutOf(paths, task.id, 'open');
  if (!opened || !(await exists(folder))) return undefined;
  return { opened, work: await findWork({ repoPath: task.repoPath, folder }, opened.base, opened.unchanged) };
}

/** Whether a person has edits there that the task's change lacks. A folder that cannot be read may have some. */
export function hasEditsByHand(home: Home, task: TaskRecord): Promise<boolean> {
  return readOpened(home, task).then(
    (found) => found !== undefined && found.work.tree !== found.opened.tree,
    () => true,
  );
}

/** As `hasEditsByHand`, but also for what no change can carry: edits in a submodule, or to what was copied or set up. */
export async function hasWorkByHand(home: Home, task: TaskRecord): Promise<boolean> {
  const folder = checkoutOf(home.paths, task.id, 'open');
  if (!openedIn(task, home.team?.home) || !(await exists(folder))) return false;
  if (await hasEditsByHand(home, task)) return true;
  return Promise.all([hasSubmoduleWork({ repoPath: task.repoPath, folder }), editsLeftOut(folder)]).then(
    ([isInSubmodule, leftOut]) => isInSubmodule || leftOut.length > 0,
    () => true,
  );
}

export async function refuseToLeaveEdits(home: Home, task: TaskRecord): Promise<void> {
  if (!(await hasEditsByHand(home, task))) return;
  const problem = `${task.id} would land without your edits in ${checkoutOf(home.paths, task.id, 'open')}`;
  throw new TriangleError(
    'edits_not_checked',
    ({ recheck }) => `${problem}. Use ${recheck} to have them judged, or delete that folder to drop them.`,
  );
}

export async function leftEditsWarning(home: Home, task: TaskRecord): Promise<string | undefined> {
  if (!(await hasWorkByHand(home, task))) return undefined;
  return `It went out without your latest edits. They are kept in ${checkoutOf(home.paths, task.id, 'open')}.`;
}
