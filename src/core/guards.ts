import { riskKindSchema } from '../../ledger/evidence.ts';
import type { Attempt, TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { refOf } from '../system/own-refs.ts';
import { type ActionName, obstacleTo, type Subject } from './actions.ts';
import { nextStepOf } from './advice.ts';
import { choosableOf, keyOf, labelOf, viewOf } from './attempts.ts';
import type { Reply } from './events.ts';
import { actionOfReply, otherAttemptOf } from './replies.ts';
import { isAsking } from './retry.ts';
import { resultOf, roundOf } from './rounds.ts';
import { riskKindsOf } from './standing.ts';

const REFUSALS: Record<ActionName, string> = {
  approve: 'takes no approval',
  retry: 'cannot go on as it is',
  reply: 'takes no reply',
  recheck: 'cannot be checked again',
  land: 'cannot land',
  choose: 'cannot change its attempt',
  cancel: 'cannot be cancelled',
};

/** Throws unless the task offers the action, and what the person saw is still what it would act on. */
export function requireAction(task: TaskRecord, name: ActionName, seen: Subject = {}): void {
  const [code, cause] = obstacleTo(name, task) ?? [];
  if (code) {
    const where = code === 'not_verified' && resultOf(task).change ? ` The work is in ${refOf(keyOf(task))}.` : '';
    throw new TriangleError(
      code,
      (terms) => `${task.id} ${REFUSALS[name]}: ${cause}. ${nextStepOf(task, terms)}${where}`,
    );
  }
  requireSeen(task, seen);
}

function requireSeen(task: TaskRecord, seen: Subject): void {
  const isOtherTree = seen.tree !== undefined && !resultOf(task).change?.tree.startsWith(seen.tree);
  const isOtherAsking = seen.asked !== undefined && !(isAsking(task) && roundOf(task).asked === seen.asked);
  if (isOtherTree || isOtherAsking) {
    const what = isOtherTree ? 'change' : 'plan or question';
    throw new TriangleError('stale', `The ${what} of ${task.id} is no longer the one that you saw. Look at it again.`);
  }
}

/** Throws unless the task takes the reply. Words that come with another attempt are for that attempt's worker. */
export function requireReply(task: TaskRecord, reply: Reply): void {
  const action = actionOfReply(reply);
  const attempt = otherAttemptOf(task, reply);
  if (attempt) requireChoice(task, attempt, reply);
  else if (reply.attempt && action === 'retry' && task.attempts.length > 1)
    throw new TriangleError('wrong_status', `${task.id} stands on attempt ${reply.attempt} already.`);
  else requireAction(task, action, reply);
}

function requireChoice(task: TaskRecord, attempt: Attempt, reply: Reply): void {
  requireAction(task, 'choose');
  const view = viewOf(task, attempt);
  if (reply.message || reply.approvePlan) requireAction(view, actionOfReply(reply), reply);
  else if (choosableOf(task).includes(attempt)) requireSeen(view, reply);
  else {
    const problem = `In ${task.id}, ${labelOf(attempt)} has no change to choose`;
    throw new TriangleError('wrong_status', `${problem}. To have its worker go on, add a message.`);
  }
}

/** Throws unless `named` has every risk of the task, and nothing but risks. */
export function requireAccepted(task: TaskRecord, named: readonly string[]): void {
  const unknown = named.filter((name) => !riskKindSchema.safeParse(name).success).join(', ');
  if (unknown) {
    const known = riskKindSchema.options.join(', ');
    throw new TriangleError(
      'invalid_arguments',
      ({ nameOf }) => `${nameOf('acceptRisks')} cannot name ${unknown}. It takes: ${known}.`,
    );
  }
  const open = riskKindsOf(task).filter((kind) => !named.includes(kind));
  if (open.length === 0) return;
  const problem = `${task.id} cannot land: it has the risks ${open.join(', ')}`;
  throw new TriangleError(
    'risks_not_accepted',
    ({ nameOf }) => `${problem}. To land it anyway, accept each with ${nameOf('acceptRisks')}.`,
  );
}
