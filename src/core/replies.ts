import { type Attempt, hasStopped, type TaskRecord, type TaskRequest } from '../../ledger/task.ts';
import { required } from '../base/errors.ts';
import type { ActionName } from './actions.ts';
import { attemptNumbered, isContested, keyOf, labelOf, movedTo } from './attempts.ts';
import type { Reply } from './events.ts';
import { asIfAsking } from './limit-wait.ts';
import { canCatchUp, complaintOf, hasStoppedWithoutWork, retryOf, shouldCatchUp } from './retry.ts';
import { attemptOf, changeOf, resultOf, roundOf, withEachRound, withNewRound, withRound } from './rounds.ts';

const FOLLOW_UP =
  'Your change is a pull request now. Weigh what was said on it, put right what is wrong with the change, and say in ' +
  'your summary what you left as it is, and why.';

/** The action that a reply's arguments stand for. */
export function actionOfReply({ recheck, approvePlan, message }: Reply): ActionName {
  if (recheck) return 'recheck';
  if (approvePlan) return 'approve';
  return message ? 'reply' : 'retry';
}

/** The task with a new request, which says where it goes from the queue, and with what its worker has to hear. */
export function afterReply(record: TaskRecord, reply: Reply): TaskRecord {
  const task = asIfAsking(record);
  const attempt = otherAttemptOf(task, reply);
  if (!attempt)
    return isContested(task) ? withRequest(withoutEmptyWork(task), { step: 'WORKING' }) : goingOn(task, reply);
  const moved = movedTo(task, attempt, `You chose ${labelOf(attempt)}.`);
  if (reply.message || reply.approvePlan) return goingOn(moved, reply);
  const { recheck } = reply;
  const catchUp = recheck && canCatchUp(moved);
  return withRequest(moved, { step: 'CHECKING', catchUp, checkOnly: true, mayReview: !recheck });
}

/** The attempt that a reply names, unless the task stands on that already. */
export function otherAttemptOf(task: TaskRecord, { attempt }: Reply): Attempt | undefined {
  return attempt === undefined || attempt === attemptOf(task).number ? undefined : attemptNumbered(task, attempt);
}

function goingOn(before: TaskRecord, { message, approvePlan, recheck, news }: Reply): TaskRecord {
  const task = before.status === 'PR_OPENED' ? backOnPullRequest(before, news) : withoutEmptyWork(before);
  if (recheck) return withRequest(task, { step: 'CHECKING', catchUp: canCatchUp(task), checkOnly: true });
  const key = `${keyOf(task)}-reply-${task.request.number}`;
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

  const retry = message ? 'repair' : retryOf(before);
  if (retry === 'review') return withRequest(task, { step: 'REVIEWING' });
  const catchUp = shouldCatchUp(task);
  if (retry === 'check') return withRequest(task, { step: 'CHECKING', catchUp });
  const text = joined(whyAgain(task), message);
  return withRequest(text ? withNewRound(task, { key, text }) : task, { step: 'WORKING', catchUp });
}

function whyAgain(task: TaskRecord): string | undefined {
  if (task.status === 'PR_OPENED') return task.pullRequest?.feedback && FOLLOW_UP;
  if (!hasStopped(task.status)) return complaintOf(task);
  const unsent = roundOf(task).message?.text;
  if (!resultOf(task).change) return unsent;
  const why = task.status === 'FAILED' && task.detail ? ` ${task.detail}` : '';
  return (
    unsent ?? complaintOf({ ...task, reason: undefined }) ?? `The task was stopped.${why} Go on from where you were.`
  );
}

function backOnPullRequest(task: TaskRecord, news: Reply['news']): TaskRecord {
  const { url, commit } = required(task.landing, 'landing');
  const { tree } = changeOf(task);
  const heard = [...(task.pullRequest?.heard ?? []), ...(news?.heard ?? [])];
  const pullRequest = { url: required(url, 'url'), head: required(commit, 'commit'), tree, heard };
  // The next commit needs a message of its own.
  const unworded = withEachRound(task, () => ({ proposal: undefined }));
  return { ...unworded, pullRequest: { ...pullRequest, feedback: news?.feedback } };
}

/** A task that stopped with nothing to show starts afresh from its branch, since gc may have let go of its base. */
function withoutEmptyWork(task: TaskRecord): TaskRecord {
  if (!hasStoppedWithoutWork(task)) return task;
  const unworked = withEachRound(task, () => ({ change: undefined, evidence: undefined, review: undefined }));
  return { ...unworked, base: undefined };
}

export function withRequest(task: TaskRecord, request: Omit<TaskRequest, 'number' | 'repairs'>): TaskRecord {
  return { ...task, request: { ...request, number: task.request.number + 1, repairs: 0 }, landing: undefined };
}

function joined(...texts: (string | undefined)[]): string | undefined {
  return texts.filter(Boolean).join('\n\n') || undefined;
}
