import type { TaskRecord } from '../../../ledger/task.ts';
import { explain, hasCode, required, TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { listPaths } from '../../base/text.ts';
import { editsLeftOut, prepareWorkFolder } from '../../checks/running/work-folder.ts';
import { workplaceOf } from '../../core/attempts.ts';
import { attemptOf, resultOf, withAttempt, withChange, withWarnings } from '../../core/rounds.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { findWork, type Work } from '../../workspaces/collect.ts';
import { newIgnoredFiles } from '../../workspaces/ignored-files.ts';
import { KEPT_FOLDERS, markAsKept } from '../../workspaces/kept.ts';
import { isParked, parkWorkspace, renewParked, unparkWorkspace } from '../../workspaces/parking.ts';
import { hasSubmoduleWork } from '../../workspaces/submodules.ts';
import { createWorkspace, removeWorkspace } from '../../workspaces/workspace.ts';
import { storeIfNew, workFolderOf } from '../change.ts';
import { keepAsPatch, keepIgnoredFiles, restoreIgnoredFiles } from '../left-out.ts';
import { save } from '../step.ts';

/** What came of a worker's turn. */
interface Collected {
  task: TaskRecord;
  /** False when the work is what the task held already. */
  hasChanged: boolean;
  /** Set when the work cannot be put on the base without somebody's choosing between the two. */
  conflict?: string;
}

/** Checks out the work so far, with the suite's files copied in and its setup run. */
export async function openCheckout({ runtime, signal }: Claim, task: TaskRecord, folder: string, branch?: string) {
  const { id: jobId, repoPath, suite } = task;
  const base = required(task.base, 'base');
  await createWorkspace({ repoPath, folder, commit: resultOf(task).change?.commit ?? base, branch });
  return prepareWorkFolder(runtime, { repoPath, base, folder, suite, jobId, signal });
}

export async function openWorkFolder(claim: Claim, task: TaskRecord): Promise<TaskRecord> {
  const { paths } = claim.runtime;
  const { repoPath, branch } = task;
  const [{ workspace }, { change }] = [attemptOf(task), resultOf(task)];
  const folder = workFolderOf(paths, task);
  // A folder that was kept for the user to look into may hold their edits. Any other has nothing that the change lacks.
  if (workspace?.saved && (await exists(folder)) && !(await nestedWorkWarning(claim, task)))
    await parkWorkspace(folder);
  if (workspace?.saved && change && (await isParked(folder))) {
    await renewParked({ repoPath, folder }, { commit: change.commit, branch }, workspace.unchanged);
    const renewed = { ...workspace, base: change.base };
    // Recorded first, because a folder that is back in its place is taken as it is.
    await save(claim, withAttempt(task, { workspace: renewed }));
    await unparkWorkspace(folder);
    return withAttempt(task, { workspace: { ...renewed, saved: false } });
  }
  if (workspace && (await unparkWorkspace(folder)))
    return withAttempt(task, { workspace: { ...workspace, saved: false } });
  // A half-made folder must never be mistaken for the worker's deleting files.
  if (workspace) await save(claim, withAttempt(task, { workspace: undefined }));
  const { unchanged, problem } = await openCheckout(claim, task, folder, branch);
  await restoreIgnoredFiles(claim.runtime.artifacts, workplaceOf(task), folder);
  // The worker still gets its turn: mending the setup may be the very task.
  return withWarnings(withAttempt(task, { workspace: { base: required(task.base, 'base'), unchanged } }), problem);
}

/** Commits what the worker has done, and keeps what a commit cannot hold. */
export function collectWork(claim: Claim, task: TaskRecord): Promise<Collected> {
  return collectOnce(claim, task).catch((error) => {
    // Until the task's ref holds the new objects, the user's `git gc --prune=now` removes them.
    if (hasCode(error, 'git_failed')) return collectOnce(claim, task);
    throw error;
  });
}

async function collectOnce({ runtime }: Claim, task: TaskRecord): Promise<Collected> {
  const { paths } = runtime;
  const workspace = { repoPath: task.repoPath, folder: workFolderOf(paths, task) };
  if (!(await exists(workspace.folder))) {
    throw new TriangleError('work_not_saved', `The worker's folder ${workspace.folder} is gone. Delegate it again.`);
  }
  const { base, unchanged } = required(attemptOf(task).workspace, 'workspace');
  const work = await findWork(workspace, base, unchanged);
  const [change, ignored, superseded] = await Promise.all([
    storeIfNew(runtime, task, base, work.tree),
    newIgnoredFiles(workspace, work.tree, unchanged),
    Promise.all(work.superseded.map((edit) => keepAsPatch(runtime.artifacts, task, edit))),
  ]);
  const ignoredFiles = await keepIgnoredFiles(runtime.artifacts, workplaceOf(task), workspace.folder, ignored);
  const conflicts = work.restart?.conflicts.slice(0, 100) ?? [];
  const marked = [...new Set([...conflicts, ...work.unmerged])].slice(0, 100);
  const collected = withAttempt(withChange(task, change), {
    workspace: { base, unchanged, saved: true },
    ignoredFiles,
    ...(marked.length > 0 && { conflicts: marked }),
  });
  const clash = `The worker went on from an older commit, and its edits conflict with newer ones in ${listPaths(conflicts)}.`;
  return {
    task: withWarnings(collected, ...whereItWasFound(work), ...superseded),
    hasChanged: change !== undefined,
    conflict: conflicts.length > 0 ? clash : undefined,
  };
}

function whereItWasFound({ restart, included }: Work): string[] {
  const from = restart?.from.slice(0, 12);
  return [
    ...(from ? [`The worker left the task's base for ${from}. The change holds only its own edits.`] : []),
    ...(included.length > 0 ? [`The change holds what the worker left in ${listPaths([...new Set(included)])}.`] : []),
  ];
}

/** Removes the worker's folder once all of its work is in the task's ref, and never before. */
export async function closeWorkFolder(claim: Claim, task: TaskRecord): Promise<TaskRecord> {
  const folder = workFolderOf(claim.runtime.paths, task);
  let current = task;
  const { workspace } = attemptOf(task);
  if (workspace && (await unparkWorkspace(folder))) {
    try {
      if (!workspace.saved) current = await save(claim, (await collectWork(claim, task)).task);
      const nested = await nestedWorkWarning(claim, current);
      if (nested) return await save(claim, withWarnings(current, nested));
    } catch (error) {
      claim.signal.throwIfAborted();
      const { code, message } = explain(error);
      if (code === 'disk_full') throw error;
      const kept = await keepFolder(current, folder, `its work could not be saved. ${message}`);
      return save(claim, withWarnings(current, kept));
    }
  }
  if (workspace) current = await save(claim, withAttempt(current, { workspace: undefined }));
  await removeWorkspace(folder);
  return current;
}

/** Set when the worker's folder has work that no commit of ours can hold. */
export async function nestedWorkWarning({ runtime }: Claim, task: TaskRecord): Promise<string | undefined> {
  const folder = workFolderOf(runtime.paths, task);
  if (!resultOf(task).change?.nestedRepositories && !(await hasSubmoduleWork({ repoPath: task.repoPath, folder })))
    return undefined;
  return keepFolder(task, folder, 'it has work inside a submodule or nested repository, which a task cannot carry.');
}

export async function leftOutWarning({ runtime }: Claim, task: TaskRecord): Promise<string | undefined> {
  const paths = await editsLeftOut(workFolderOf(runtime.paths, task));
  if (paths.length === 0) return undefined;
  return `The worker's edits to ${listPaths(paths)} are not in the change, which leaves out what "copy" and "setup" made.`;
}

/** Returns the warning that says so. */
async function keepFolder({ runner }: TaskRecord, folder: string, why: string): Promise<string> {
  const warning = `The worker's folder ${folder} is kept: ${why}`;
  if (!runner) return warning;
  await markAsKept({ folder });
  return `${warning} It is on the runner ${runner.name}, which moves it to ${KEPT_FOLDERS}/ in its home folder when the task leaves.`;
}
