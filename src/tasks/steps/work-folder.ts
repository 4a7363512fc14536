import { join } from 'node:path';
import type { Change, TaskRecord } from '../../../ledger/task.ts';
import { explain, TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { editsLeftOut, prepareWorkFolder } from '../../checks/work-folder.ts';
import type { Claim } from '../../supervisor/supervise.ts';
import { addCheckout, hasSubmoduleEdits, removeCheckout } from '../../system/checkout.ts';
import { snapshotTree } from '../../system/snapshot.ts';
import { checkoutOf, replacing, storeIfNew } from '../change.ts';
import { recorded, save, type TaskPatch, withWarning } from '../machine.ts';
import { listPaths } from '../rebase.ts';

/** Checks out the work so far, with the suite's files copied in and its setup run. */
export async function openCheckout({ runtime, signal }: Claim, task: TaskRecord, folder: string) {
  const { id: jobId, repoPath, suite } = task;
  const base = recorded(task.base, 'base');
  await addCheckout(repoPath, folder, task.change?.commit ?? base);
  return prepareWorkFolder(runtime, { repoPath, base, folder, suite, jobId, signal });
}

/** The worker's folder always has the same path, because agents tie their sessions to it. */
export async function openWorkFolder(claim: Claim, task: TaskRecord): Promise<TaskPatch> {
  const folder = checkoutOf(claim.runtime.paths, task.id, 'work');
  if (task.workFolder && (await exists(folder))) return { workFolder: { ...task.workFolder, saved: false } };
  // A half-made folder must never be mistaken for the worker's deleting files.
  if (task.workFolder) await save(claim, { workFolder: undefined });
  const { unchanged, problem } = await openCheckout(claim, task, folder);
  // The worker still gets its turn: mending the setup may be the very task.
  return { workFolder: { base: recorded(task.base, 'base'), unchanged }, ...withWarning(task, problem) };
}

/** Commits what the worker has left. Undefined when that is what the task already holds. */
export async function collectWork({ runtime }: Claim, task: TaskRecord): Promise<Change | undefined> {
  const folder = checkoutOf(runtime.paths, task.id, 'work');
  // Without its link, git would go up the folders and find some other repository.
  if (!(await exists(join(folder, '.git')))) {
    throw new TriangleError('work_not_saved', `${folder} has stopped being a git worktree. Save its files by hand.`);
  }
  const { base, unchanged } = recorded(task.workFolder, 'work folder');
  return storeIfNew(runtime, task, base, await snapshotTree(folder, { paths: unchanged, asIn: base }));
}

/** Removes the worker's folder once all of its work is in the task's ref, and never before. */
export async function closeWorkFolder(claim: Claim, task: TaskRecord): Promise<TaskRecord> {
  const folder = checkoutOf(claim.runtime.paths, task.id, 'work');
  let current = task;
  if (task.workFolder && (await exists(folder))) {
    try {
      const change = task.workFolder.saved ? undefined : await collectWork(claim, task);
      if (change) current = await save(claim, replacing(change));
      const nested = await nestedWorkWarning(claim, current);
      if (nested) return await save(claim, withWarning(current, nested));
    } catch (error) {
      claim.signal.throwIfAborted();
      const { code, message } = explain(error);
      if (code === 'disk_full') throw error;
      return save(claim, withWarning(current, kept(folder, `its work could not be saved. ${message}`)));
    }
  }
  if (current.workFolder) current = await save(claim, { workFolder: undefined });
  await removeCheckout(folder);
  return current;
}

/** Set when the worker's folder has work that no commit of ours can hold. */
export async function nestedWorkWarning({ runtime }: Claim, task: TaskRecord): Promise<string | undefined> {
  const folder = checkoutOf(runtime.paths, task.id, 'work');
  if (!task.change?.nestedRepositories && !(await hasSubmoduleEdits(folder, 'any'))) return undefined;
  return kept(folder, 'it has work inside a submodule or nested repository, which a task cannot carry.');
}

export async function leftOutWarning({ runtime }: Claim, task: TaskRecord): Promise<string | undefined> {
  const paths = await editsLeftOut(checkoutOf(runtime.paths, task.id, 'work'));
  if (paths.length === 0) return undefined;
  return `The worker's edits to ${listPaths(paths)} are not in the change, which leaves out what "copy" and "setup" made.`;
}

function kept(folder: string, why: string): string {
  return `The worker's folder ${folder} is kept: ${why}`;
}
