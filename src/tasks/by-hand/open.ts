import { join } from 'node:path';
import type { Opened } from '../../../ledger/attempt.ts';
import { asKind, requireAs, updateAs } from '../../../ledger/store.ts';
import { isCheckOnly, isRunningStatus, type TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { listPaths } from '../../base/text.ts';
import { prepareWorkFolder } from '../../checks/running/work-folder.ts';
import { isContested } from '../../core/attempts.ts';
import { hasLostItsFollowUp } from '../../core/retry.ts';
import { attemptOf, resultOf } from '../../core/rounds.ts';
import { CLOUD_KINDS } from '../../providers/registry.ts';
import { refuseInsideWorker } from '../../scheduler/queue.ts';
import { untilReleased } from '../../scheduler/stop.ts';
import { treeOf } from '../../system/git-queries.ts';
import type { Runtime } from '../../system/runtime.ts';
import { commitTree } from '../../system/snapshot.ts';
import { parkWorkspace, renewParked, unparkWorkspace } from '../../workspaces/parking.ts';
import { replayCommit } from '../../workspaces/replay.ts';
import { hasSubmoduleWork } from '../../workspaces/submodules.ts';
import { createWorkspace, stateOf } from '../../workspaces/workspace.ts';
import { checkoutOf, workFolderOf } from '../change.ts';
import { branchTip } from '../rebase.ts';
import { hasEditsByHand } from './edits.ts';
import { openedIn, withOpened } from './opened.ts';

/**
 * Gives a person a folder with the task's change on its branch's tip. No agent ever runs there. Asking again brings it
 * up to date, unless it has edits that the task has yet to take in.
 */
export async function openTask(runtime: Runtime, id: string, signal: AbortSignal) {
  refuseInsideWorker(runtime.env);
  const folder = checkoutOf(runtime.paths, id, 'open');
  const seen = await requireAs(runtime.store, 'task', id);
  if (await hasEditsByHand(runtime, seen)) return { folder, warnings: [] };
  requireOpenable(seen);
  const task = asKind('task', await untilReleased(runtime, id));
  if (attemptOf(task).workspace) {
    throw refusal(
      task,
      `${workFolderOf(runtime.paths, task)} has work that its change lacks. Reply to its worker first`,
    );
  }
  await runtime.team?.fetchWork(task);
  const { repoPath, branch, suite } = task;
  const home = runtime.team?.home;
  const record = (opened: Opened | undefined) =>
    updateAs(runtime.store, 'task', id, (current) => {
      if (current.supervision) throw refusal(task, 'it is at work. Open it once it has come to rest');
      return { attempts: withOpened(current, home, opened).attempts };
    });

  const { commit, ...start } = await startingPoint(task, folder);
  const known = (await exists(folder)) ? openedIn(task, home) : undefined;
  const conflicts = start.conflicts.length > 0 ? [`Resolve the conflicts in ${listPaths(start.conflicts)}.`] : [];
  if (known?.tree === start.tree && known.base === start.base) {
    await record({ ...known, ...start, handedIn: undefined });
    return { folder, warnings: conflicts };
  }
  if (known && (await hasSubmoduleWork({ repoPath, folder }))) {
    return { folder, warnings: ['The folder was not brought up to date, because it has work inside a submodule.'] };
  }
  // A half-made folder must never be mistaken for a person's edits.
  await record(undefined);
  if (known) {
    // Renewed and not replaced, since a shell or an editor may be inside.
    await parkWorkspace(folder);
    await renewParked({ repoPath, folder }, { commit, branch }, known.unchanged);
    await unparkWorkspace(folder);
  } else {
    await createWorkspace({ repoPath, folder, commit, branch });
  }
  const place = { repoPath, base: start.base, folder, suite, jobId: id, signal };
  const { unchanged, problem } = await prepareWorkFolder(runtime, place);
  await record({ ...start, unchanged });
  return { folder, warnings: [...conflicts, ...(problem ? [problem] : [])] };
}

function requireOpenable(task: TaskRecord): void {
  const { status, supervision, branch } = task;
  if (status === 'LANDED') throw refusal(task, `it has landed. Edit ${branch} itself`);
  if (isRunningStatus(status) || supervision?.resumeStatus)
    throw refusal(task, `it is ${status}. Wait for it, or cancel it`);
  if (task.taskId) throw refusal(task, `it is one attempt of ${task.taskId}. Open that task`);
  if (isContested(task)) throw refusal(task, 'none of its attempts has been chosen. Choose one with `reply --attempt`');
  if (hasLostItsFollowUp(task))
    throw refusal(task, 'it no longer has the change of its pull request. Delegate a new task');
  if (isCheckOnly(task) || !branch) throw refusal(task, 'it only checks your own files. Edit those, and verify again');
  if (CLOUD_KINDS.includes(attemptOf(task).worker?.kind ?? '')) {
    throw refusal(task, 'its worker, in the cloud, would not see your edits. Verify its ref, and open that task');
  }
}

function refusal({ id }: TaskRecord, why: string): TriangleError {
  return new TriangleError('wrong_status', `${id} cannot be opened: ${why}.`);
}

/** The change as a recheck would judge it, so that a conflict with the branch is there to be resolved. */
async function startingPoint(task: TaskRecord, folder: string) {
  const { repoPath, title } = task;
  const { change } = resultOf(task);
  const staysPut = task.pullRequest !== undefined || task.status === 'PR_OPENED';
  const base = change && staysPut ? change.base : await branchTip(task);
  const start = { base, shows: change?.commit };
  if (!change?.files) return { ...start, commit: base, tree: await treeOf(repoPath, base), conflicts: [] };
  if (base === change.base) {
    return { ...start, commit: change.commit, tree: change.tree, conflicts: attemptOf(task).conflicts ?? [] };
  }
  const scratch = { repoPath, folder: join(stateOf({ folder }), 'replay') };
  const { tree, conflicts } = await replayCommit(scratch, change.commit, base);
  const commit = await commitTree(repoPath, tree, base, `${title}\n`);
  return { ...start, commit, tree, conflicts: conflicts.slice(0, 100) };
}
