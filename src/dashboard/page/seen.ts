import { keep, recall, useStored } from './stored.ts';

const keyOf = (taskId: string) => `seen:${taskId}`;

/** Whether the diff of exactly this tree was opened in this browser. */
export function hasSeen(taskId: string, tree: string | undefined): boolean {
  return recall<string[]>(keyOf(taskId))?.some((each) => each === tree) ?? false;
}

/** Whether a diff of the task was opened, and not that of this tree. Its reader would land what they take for read. */
export function hasSeenOnlyOthers(taskId: string, tree: string | undefined): boolean {
  return recall(keyOf(taskId)) !== undefined && !hasSeen(taskId, tree);
}

export function markSeen(taskId: string, tree: string): void {
  if (!hasSeen(taskId, tree)) keep(keyOf(taskId), [...(recall<string[]>(keyOf(taskId)) ?? []), tree]);
}

/** The trees of a task whose diffs were opened, in that order. */
export function useSeen(taskId: string): string[] {
  return useStored<string[]>(keyOf(taskId))[0] ?? [];
}
