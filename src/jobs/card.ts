import type { TaskRecord } from '../../ledger/task.ts';
import { exists } from '../base/files.ts';
import type { HomePaths } from '../base/home.ts';
import { taskCard } from '../tasks/card.ts';

/**
 * The card of a task of any age. Where there was nothing to lose, gc removes the ref and the patch and leaves the
 * record as it is, so only the disk can say whether they are still there.
 */
export async function currentCard(task: TaskRecord, paths: HomePaths) {
  const card = taskCard(task, paths);
  const mayBeGone = task.status === 'LANDED' || task.status === 'PR_OPENED' || task.change?.files === 0;
  if (!card.diff || !mayBeGone || (await exists(card.diff.patchPath))) return card;
  return { ...card, ref: undefined, diff: { ...card.diff, patchPath: undefined } };
}
