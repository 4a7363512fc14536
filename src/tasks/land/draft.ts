import type { TaskRecord } from '../../../ledger/task.ts';
import { markdownBlock } from '../../base/markdown.ts';
import { clip, oneLine } from '../../base/text.ts';
import type { Claim } from '../../scheduler/supervise.ts';

/** A commit to be, without our trailers. */
export interface Draft {
  tree: string;
  message: string;
}

/** `parent` is the branch's `tip`, or in a batch the commit of the task before. */
interface Place {
  tip: string;
  parent: string;
  tree: string;
}

export async function draftCommit(
  _claim: Claim,
  task: TaskRecord,
  { tree }: Place,
): Promise<Draft | { refusal: string }> {
  // Indented, so that the goal cannot pass for a trailer.
  const body = oneLine(task.goal) === task.title ? [] : [markdownBlock(clip(task.goal, 4000))];
  return { tree, message: [task.title, ...body].join('\n\n') };
}
