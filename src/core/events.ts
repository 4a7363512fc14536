import type { UsageLimit } from '../../ledger/common.ts';
import {
  DECISION_STATUSES,
  type Landing,
  type PullRequest,
  RUNNING_STATUSES,
  type RunningStatus,
  type TaskReason,
  type TaskStatus,
} from '../../ledger/task.ts';
import type { Subject } from './actions.ts';

export interface Reply extends Subject {
  message?: string;
  approvePlan?: boolean;
  recheck?: boolean;
  /** What has been said on the task's pull request, where the reply takes that up. */
  news?: Pick<PullRequest, 'feedback' | 'heard'>;
}

export type TaskEvent =
  | ({ type: 'reply' } & Reply)
  | { type: 'land'; mode: Landing['mode']; acceptRisks: readonly string[]; tree?: string; isUnattended?: boolean }
  /** Without a reason, the evidence has it. */
  | { type: 'bounced'; reason?: 'conflict' | 'hook_refused'; detail?: string }
  | { type: 'cancel'; detail?: string }
  | {
      type:
        | 'started'
        | 'checked'
        | 'reviewed'
        | 'stood_down'
        | 'service_closed'
        | 'limit_over'
        | 'gathered'
        | 'decided';
    }
  /** `whyIdle` explains a round that changed nothing, where its agent gave a hint. */
  | { type: 'worked'; hasChanged: boolean; whyIdle?: string }
  /** `asked` is the whole plan or question, where `detail` is not just that. */
  | { type: 'asked'; reason: TaskReason; detail?: string; asked?: string; limit?: UsageLimit }
  | { type: 'held' | 'failed'; reason: TaskReason; detail?: string }
  | { type: 'landed' | 'proposed' | 'keys_missing'; detail: string }
  | { type: 'keys_found'; status: RunningStatus };

interface Rule {
  when: string;
  from: readonly TaskStatus[];
  to: readonly TaskStatus[];
}

const REPLY_STATUSES = [...DECISION_STATUSES, 'PR_OPENED', 'CANCELLED', 'FAILED'] as const;
const JUDGED = ['VERIFIED', 'NEEDS_REVIEW'] as const;

/** Every way in which a task's status can change. `transition` allows no other, and the docs' table is made from this. */
export const TRANSITIONS: Record<TaskEvent['type'] | 'handed_over' | 'limited', Rule> = {
  reply: { when: 'You answer, or ask for another try', from: ['QUEUED', ...REPLY_STATUSES], to: ['QUEUED'] },
  land: { when: 'You land a change that passed', from: ['QUEUED', ...DECISION_STATUSES], to: ['LANDING'] },
  cancel: { when: 'You cancel', from: [...RUNNING_STATUSES, ...DECISION_STATUSES], to: ['CANCELLED'] },
  started: { when: 'A slot is free', from: ['QUEUED'], to: ['WORKING', 'CHECKING', 'REVIEWING'] },
  worked: { when: 'The worker has finished', from: ['WORKING'], to: ['CHECKING', 'NEEDS_REVIEW'] },
  checked: { when: 'The suite has run', from: ['CHECKING'], to: ['REVIEWING', 'WORKING', ...JUDGED, 'LANDING'] },
  reviewed: { when: 'The verifier has finished', from: ['REVIEWING'], to: ['WORKING', ...JUDGED, 'LANDING'] },
  handed_over: {
    when: 'The worker cannot go on, and the next one takes over',
    from: ['WORKING', 'CHECKING', 'REVIEWING'],
    to: ['QUEUED'],
  },
  limited: { when: 'It waits for a usage limit to end', from: ['WORKING', 'CHECKING', 'REVIEWING'], to: ['QUEUED'] },
  limit_over: { when: 'That wait is over', from: ['QUEUED'], to: ['QUEUED'] },
  gathered: { when: 'All competing attempts have come to rest', from: ['WORKING'], to: ['CHECKING'] },
  decided: { when: 'The best of them is picked', from: ['CHECKING'], to: [...DECISION_STATUSES, 'FAILED', 'LANDING'] },
  landed: { when: 'The branch has the commit', from: ['LANDING'], to: ['LANDED'] },
  proposed: { when: 'The pull request is open', from: ['LANDING'], to: ['PR_OPENED'] },
  bounced: { when: 'It conflicts, fails or is refused by a hook', from: ['LANDING'], to: ['QUEUED', 'NEEDS_REVIEW'] },
  asked: { when: 'An agent needs you, or a budget is spent', from: ['WORKING', 'REVIEWING'], to: ['NEEDS_INPUT'] },
  held: { when: 'A step meets a conflict, or cannot be done', from: RUNNING_STATUSES, to: ['NEEDS_REVIEW'] },
  stood_down: { when: 'A landing or a repair is called off', from: ['LANDING', 'WORKING'], to: JUDGED },
  failed: { when: 'The work cannot be finished', from: [...RUNNING_STATUSES, 'NEEDS_INPUT'], to: ['FAILED'] },
  keys_missing: { when: 'No process at hand has its keys', from: RUNNING_STATUSES, to: ['NEEDS_INPUT'] },
  keys_found: { when: 'A process has them again', from: ['NEEDS_INPUT'], to: RUNNING_STATUSES },
  service_closed: { when: 'The service that it waits on shuts down', from: ['NEEDS_INPUT'], to: ['QUEUED'] },
};
