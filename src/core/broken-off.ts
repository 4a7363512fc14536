import type { TaskRecord } from '../../ledger/task.ts';
import { isContested } from './attempts.ts';
import type { TaskEvent } from './events.ts';
import { withLanding } from './landing.ts';
import { withResult } from './rounds.ts';

/** Where a step that keeps failing leaves the task. Only a task with no finished work fails. */
export function brokenOff(task: TaskRecord, detail: string): { task: TaskRecord; event: TaskEvent } {
  if (isContested(task)) return { task, event: { type: 'failed', reason: 'worker_failed', detail } };
  switch (task.status) {
    case 'CHECKING':
      return {
        task: withResult(task, { evidence: undefined }),
        event: { type: 'held', reason: 'could_not_check', detail },
      };
    case 'REVIEWING':
      return { task, event: { type: 'held', reason: 'no_verdict', detail } };
    case 'LANDING':
      // A recorded commit stays, so that the next try first asks git whether it landed.
      return { task: withLanding(task, { problem: detail }), event: { type: 'stood_down' } };
    default:
      return { task, event: { type: 'failed', reason: 'worker_failed', detail } };
  }
}
