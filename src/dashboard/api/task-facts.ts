import { hasStopped, type TaskRecord } from '../../../ledger/task.ts';
import { testsLine } from '../../base/test-words.ts';
import { clip, oneLine } from '../../base/text.ts';
import { actionsOf } from '../../core/actions.ts';
import { resultOf } from '../../core/rounds.ts';
import { warningsOf } from '../../tasks/card.ts';

export type TaskFacts = ReturnType<typeof taskFacts>;

/** What a row says of a task beyond its summary: enough to choose it for landing, or to put it right. */
export function taskFacts(task: TaskRecord) {
  const { status, branch, landing, undoneBy } = task;
  const { change, evidence } = resultOf(task);
  const actions = actionsOf(task);
  const detail = landing?.problem ?? task.detail;
  return {
    branch,
    tree: change?.tree,
    diff: change && { files: change.files, insertions: change.insertions, deletions: change.deletions },
    tests: evidence?.tests && testsLine(evidence.tests),
    detail: detail ? clip(oneLine(detail), 300) : undefined,
    warnings: warningsOf(task),
    /** It can land, and has no risk to accept. */
    isReady: status === 'VERIFIED' && actions.some(({ name, risks }) => name === 'land' && !risks?.length),
    canRetry: hasStopped(status) && actions.some(({ name }) => name === 'retry'),
    landsByItself: Boolean(task.land || task.pullRequest),
    commit: status === 'LANDED' ? landing?.commit : undefined,
    undoneBy,
  };
}
