import type { TaskRecord, TaskRequest } from '../../ledger/task.ts';
import type { ActionName } from './actions.ts';
import type { Reply } from './events.ts';
import { canCatchUp, complaintOf, retryOf, shouldCatchUp } from './retry.ts';
import { roundOf, withNewRound, withRound } from './rounds.ts';

/** The action that a reply's arguments stand for. */
export function actionOfReply({ recheck, approvePlan, message }: Reply): ActionName {
  if (recheck) return 'recheck';
  if (approvePlan) return 'approve';
  return message ? 'reply' : 'retry';
}

/** The task with a new request, which says where it goes from the queue, and with what its worker has to hear. */
export function afterReply(task: TaskRecord, { message, approvePlan, recheck }: Reply): TaskRecord {
  if (recheck) return withRequest(task, { step: 'CHECKING', catchUp: canCatchUp(task), checkOnly: true });
  const key = `${task.id}-reply-${task.request.number}`;
  const { step } = task.request;

  if (task.status === 'NEEDS_INPUT' && (step === 'WORKING' || !message)) {
    const { message: unsent, asked } = roundOf(task);
    const told = {
      ...unsent,
      key,
      text: joined(unsent?.text, message),
      ...(approvePlan && { approvePlan, plan: asked }),
    };
    const resumed = withRequest(message || approvePlan ? withRound(task, { message: told }) : task, { step });
    // The user may have rebased before pushing, so the work starts from the branch as it is now.
    return task.reason === 'push_needed' ? { ...resumed, base: undefined } : resumed;
  }

  const retry = message ? 'repair' : retryOf(task);
  if (retry === 'review') return withRequest(task, { step: 'REVIEWING' });
  const catchUp = shouldCatchUp(task);
  if (retry === 'check') return withRequest(task, { step: 'CHECKING', catchUp });
  return withRequest(withNewRound(task, { key, text: joined(complaintOf(task), message) }), {
    step: 'WORKING',
    catchUp,
  });
}

export function withRequest(task: TaskRecord, request: Omit<TaskRequest, 'number' | 'repairs'>): TaskRecord {
  return { ...task, request: { ...request, number: task.request.number + 1, repairs: 0 }, landing: undefined };
}

function joined(...texts: (string | undefined)[]): string | undefined {
  return texts.filter(Boolean).join('\n\n') || undefined;
}
