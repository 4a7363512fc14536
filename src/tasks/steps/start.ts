import { moveOwnRef } from '../../system/own-refs.ts';
import { replacing, storeChange } from '../change.ts';
import type { Step } from '../machine.ts';
import { branchTip, listPaths, replay } from '../rebase.ts';
import { closeWorkFolder } from './work-folder.ts';

/** Settles where the work starts from, and goes to the step that was asked for. */
export const startStep: Step = async (claim, task) => {
  const going = { status: task.nextStep, catchUp: undefined };
  const { change, message } = task;
  if (!task.base) {
    const base = await branchTip(task);
    if (!change) await moveOwnRef(task.repoPath, task.id, base);
    return { ...going, base };
  }
  if (!task.catchUp || !change) return going;

  const tip = await branchTip(task);
  // A folder that could not be closed holds work that a new checkout would destroy.
  if (tip === change.base || (await closeWorkFolder(claim, task)).workFolder) return going;
  const { tree, conflicts } = await replay(claim.runtime, task, change, tip);
  if (conflicts.length > 0 && task.recheck) {
    const detail = `The change conflicts with ${task.branch} in ${listPaths(conflicts)}.`;
    return { ...going, status: 'NEEDS_REVIEW', reason: 'conflict', detail };
  }
  if (conflicts.length > 0 && !task.worker) return going;
  const moved = { ...going, ...replacing(await storeChange(claim.runtime, task, tip, tree)) };
  // The patch is the same, so a review of it stands, as it does at landing.
  if (conflicts.length === 0) return task.nextStep === 'CHECKING' ? { ...moved, review: task.review } : moved;

  const request =
    `The branch ${task.branch} has moved to ${tip}, and your change conflicts with it in ${listPaths(conflicts)}. ` +
    'Bring your change onto that commit so that it keeps the intent of both sides, and leave no conflict marker. ' +
    'A binary or deleted file has no markers, so look at each one.';
  const text = [request, message?.text].filter(Boolean).join('\n\n');
  return {
    ...moved,
    status: 'WORKING',
    round: message ? task.round : task.round + 1,
    conflicts: conflicts.slice(0, 100),
    message: { key: `${task.id}-conflict-${task.attempt}`, text },
  };
};
