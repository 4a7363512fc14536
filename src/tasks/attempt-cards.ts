import type { Attempt, TaskRecord } from '../../ledger/task.ts';
import { testsLine } from '../base/test-words.ts';
import { clip } from '../base/text.ts';
import { viewOf } from '../core/attempts.ts';
import { attemptOf, resultOf } from '../core/rounds.ts';
import { spendingOfAttempt } from '../core/spending.ts';
import { riskKindsOf } from '../core/standing.ts';

/** A line for each attempt, when the task has several. */
export function attemptCards(task: TaskRecord) {
  return task.attempts.length > 1 ? task.attempts.map((attempt) => attemptCard(task, attempt)) : undefined;
}

function attemptCard(task: TaskRecord, attempt: Attempt) {
  const view = viewOf(task, attempt);
  const { change, evidence, review } = resultOf(view);
  const chosen = attempt === attemptOf(task);
  const risks = riskKindsOf(view);
  return {
    number: attempt.number,
    worker: attempt.worker?.name,
    chosen,
    status: view.status,
    reason: view.reason,
    detail: !chosen && view.detail ? clip(view.detail, 200) : undefined,
    rounds: attempt.rounds.length,
    diff: change && {
      files: change.files,
      insertions: change.insertions,
      deletions: change.deletions,
      tree: change.tree,
    },
    tests: evidence?.tests && testsLine(evidence.tests),
    risks: risks.length > 0 ? risks : undefined,
    verdict: review?.verdict,
    usage: spendingOfAttempt(task, attempt),
  };
}
