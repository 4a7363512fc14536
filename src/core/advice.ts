import {
  hasStopped,
  isOver,
  isRunningStatus,
  type TaskReason,
  type TaskRecord,
  type TaskStatus,
} from '../../ledger/task.ts';
import { clockTime } from '../base/duration.ts';
import type { Terms } from '../base/terms.ts';
import { type Action, actionsOf } from './actions.ts';
import { attemptNumbered, isContested, labelOf } from './attempts.ts';
import { awaitsReset, waitsUntil } from './limit-wait.ts';
import { type Retry, retryOf } from './retry.ts';
import { attemptOf, resultOf } from './rounds.ts';

const BY_REASON: Record<TaskReason, string> = {
  plan_approval: 'The worker has a plan, and waits for a word on it.',
  question: 'The worker goes on once you answer.',
  auth: 'Sign in or set the key first.',
  quota: 'Add credit, or wait until the limit allows it.',
  budget: 'The work so far is kept. Whether to spend more is for the user to say.',
  push_needed: 'Push the branch first.',
  checks_failed: 'It cannot land until the checks pass.',
  could_not_check: 'It cannot land unchecked. Put right what stopped the checks.',
  no_checks: 'It cannot land unchecked. Run `dev-triangle init` and commit the file.',
  no_changes: 'There is nothing to land.',
  conflict: 'It cannot land as things are.',
  hook_refused: 'A commit hook of the repository refuses it.',
  checks_weakened: 'The checks passed, but the change made them easier.',
  flaky: 'A test passes only some of the time with this change.',
  base_failing: 'The only tests that fail also fail without the change.',
  secret_in_patch: 'The checks passed, but the change seems to hold a secret.',
  verifier_rejected: 'The checks passed, but the verifier is against it.',
  no_verdict: 'The checks passed, but the verifier did not decide.',
  not_committed: 'The checks pass only with work that git does not have yet.',
  timed_out: 'It ran out of time.',
  worker_failed: 'The worker could not finish.',
  service_closed: "The worker's service has shut down. Choose another worker.",
  dependency_failed: 'A task that it waited for did not land.',
};

const RETRY_PURPOSES: Record<Retry, string> = {
  resume: 'go on after that',
  check: 'check it again',
  review: 'have it reviewed again',
  repair: 'have the worker try again',
  follow_up: 'take its failed checks and its comments to the worker',
};

/** Where the task stands, and what a person has to do that is none of its actions. It names no tool, so any face can show it. */
export function adviceOf(task: TaskRecord): string {
  const until = waitsUntil(task);
  if (until) return `It waits for a usage limit to end, and goes on by itself ${clockTime(until)}.`;
  return [task.reason ? BY_REASON[task.reason] : byStatus(task), byHand(task)].filter(Boolean).join(' ');
}

/** What an action would do, as the words after "to". */
export function purposeOf({ name, risks, attempt = 0 }: Action, task: TaskRecord): string {
  const { reason, branch } = task;
  switch (name) {
    case 'approve':
      return 'approve the plan';
    case 'retry':
      if (reason === 'dependency_failed') return 'queue it again, once that one is on its way';
      if (awaitsReset(task)) return 'try at once';
      if (reason === 'budget') return 'go on for one more round';
      if (isContested(task)) return 'have its attempts go on';
      if (hasStopped(task.status)) return resultOf(task).change?.files ? 'go on from its kept work' : 'start it again';
      if (reason === 'conflict') return 'catch up with the branch, and have the worker resolve any conflict';
      return RETRY_PURPOSES[retryOf(task) ?? 'resume'];
    case 'reply':
      return reason === 'question' ? 'answer' : reason === 'plan_approval' ? 'ask for another' : 'say more';
    case 'recheck':
      return attemptOf(task).opened ? 'have your edits judged' : `check it again, once ${branch} is mended`;
    case 'land':
      if (reason === 'conflict' || reason === 'hook_refused') return 'try again, once the way is clear';
      if (risks?.length) return 'land it despite the risks';
      return task.pullRequest ? 'push it to the pull request' : `commit it to ${branch}`;
    case 'choose':
      return `take ${labelOf(attemptNumbered(task, attempt))} instead`;
    case 'cancel':
      return 'drop it';
  }
}

/** The cloud session of a stopped task that has no change. A new task could still fetch a patch from it. */
export function leftSessionOf(task: TaskRecord): string | undefined {
  const { session } = attemptOf(task);
  return hasStopped(task.status) && !resultOf(task).change?.files && session?.url ? session.id : undefined;
}

/** The advice and the advised actions as prose. `callOf` words an action with its arguments. */
export function nextStepOf(task: TaskRecord, terms: Terms, callOf = ({ name }: Action) => terms[name]): string {
  if (awaitsReset(task)) return `${adviceOf(task)} Nothing needs doing. To try at once, use ${terms.retry}.`;
  if (isRunningStatus(task.status)) return `${terms.wait} says when it needs you or is over.`;
  const advised = actionsOf(task).filter(({ isAdvised }) => isAdvised);
  if (hasStopped(task.status) && advised.length === 0) {
    const session = leftSessionOf(task);
    if (session) return `The session may have a patch. To take it up, use ${terms.verifySession(session)}.`;
    return `Delegate it again${task.requestKey ? `, with a new ${terms.nameOf('requestKey')}` : ''}.`;
  }
  const offers = advised.map((action) => `${callOf(action)} to ${purposeOf(action, task)}`);
  if (task.reason === 'budget' && task.budget) offers.push(`give that a new ${terms.nameOf('budget')} for the task`);
  return adviceOf(task) + (offers.length > 0 ? ` Use ${offers.join('; or ')}.` : '');
}

function byStatus(task: TaskRecord): string | undefined {
  const { status, provider, verifier, branch, after, base } = task;
  if (isContested(task) && status === 'WORKING') return `${provider} each make an attempt.`;
  if (isContested(task) && status === 'CHECKING') return 'The attempts are being compared.';
  const sentences: Partial<Record<TaskStatus, string>> = {
    QUEUED: after.length > 0 && !base ? 'It starts when the tasks before it have landed.' : 'It waits for a free slot.',
    WORKING: `${provider} is at work.`,
    CHECKING: 'The checks are running on a clean copy of the change.',
    REVIEWING: `The checks passed. ${verifier?.name} is reviewing the change.`,
    LANDING: `Landing on ${branch}.`,
    VERIFIED: verifier ? `The checks passed, and ${verifier.name} agrees.` : 'The checks passed.',
    LANDED: 'It has landed. Delegate a new task to change more.',
    PR_OPENED: 'Review and merge the pull request.',
    CANCELLED: 'It was cancelled.',
  };
  return sentences[status];
}

/** A change that was only handed in is fixed: no worker mends it, and not every such change can land. */
function byHand(task: TaskRecord): string | undefined {
  const { status, reason = '', origin, branch } = task;
  if (isRunningStatus(status) || isOver(status) || status === 'NEEDS_INPUT' || reason === 'no_changes')
    return undefined;
  if (['checks_failed', 'could_not_check', 'no_checks', 'conflict'].includes(reason)) {
    const isBeyondUs = !actionsOf(task).some(({ name, isAdvised }) => name === 'retry' && isAdvised);
    if (!isBeyondUs || attemptOf(task).opened) return undefined;
    return task.undoes
      ? `Put that right yourself, after \`dev-triangle open ${task.id}\`.`
      : 'Once that is put right, verify again.';
  }
  if (!resultOf(task).change?.files) return 'There is no change to land.';
  if (origin === 'working_tree') return 'A snapshot does not land: commit the files yourself.';
  if (task.isOnBranch) return `It is on ${branch} already.`;
  return branch ? undefined : 'HEAD was detached. To land it, check out a branch and verify again.';
}
