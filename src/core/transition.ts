import type { Patch } from '../../ledger/store.ts';
import { awaitsDecision, isRunningStatus, type Landing, type TaskRecord } from '../../ledger/task.ts';
import { listPaths, sha256 } from '../base/text.ts';
import { obstacleTo } from './actions.ts';
import { keyOf, movedTo } from './attempts.ts';
import { type TaskEvent, TRANSITIONS } from './events.ts';
import { handedOver } from './fallback.ts';
import { requireAccepted, requireAction, requireReply } from './guards.ts';
import { unattendedModeOf } from './landing.ts';
import { mayWaitForReset } from './limit-wait.ts';
import { afterReply, withRequest } from './replies.ts';
import { attemptOf, resultOf, roundNumber, roundOf, withNewRound, withRound, withWarnings } from './rounds.ts';
import { hasPassed, repairRequest, riskKindsOf, type Standing, standingOf } from './standing.ts';
import { pickWinner } from './winner.ts';

/** A new status, and the task as it enters it where more than the status changes. */
interface Move extends Standing {
  task?: TaskRecord;
}

/**
 * The one place where a task's status changes; the store refuses any other. It throws a refusal for a request that the
 * task does not offer. The patch holds the task's progress too, so a step's findings and its event are one write.
 */
export function transition(before: TaskRecord, event: TaskEvent): Patch<TaskRecord> {
  const move = decide(before, event);
  const { from, to } = TRANSITIONS[event.type];
  if (!from.includes(before.status) || !to.includes(move.status)) {
    throw new Error(`${event.type} cannot take a task from ${before.status} to ${move.status}`);
  }
  // Waiting for keys only pauses a step: its agent is not at fault, and its turn is still the same one afterwards.
  const isPause = event.type === 'keys_missing' || event.type === 'keys_found';
  const detour = isPause ? undefined : wayAround(move.task ?? before, move);
  const { task = before, status, reason, detail }: Move = detour ?? move;
  const turn = isPause ? task.turn : undefined;
  // A person needs no word of their own cancel, nor of a state that the task has left.
  const untold = (task.notifies && !isRunningStatus(status) && event.type !== 'cancel') || undefined;
  const worker = task.fallbacks || task.attempts.length > 1 ? task.provider : undefined;
  const cause = { event: detour?.event ?? event.type, round: roundNumber(task), worker };
  const { chosen, choice, provider, fallbacks, launchSettings } = task;
  const onAnother = chosen !== before.chosen && { chosen, choice, provider, fallbacks, launchSettings };
  return { ...progressOf(task), ...onAnother, turn, status, reason, detail, untold, cause };
}

/** How the task goes on without a person, in place of coming to `rest`: with its next worker, or after a wait. */
function wayAround(task: TaskRecord, rest: Move): (Move & { event: keyof typeof TRANSITIONS }) | undefined {
  const next = handedOver(task, rest);
  if (next) return { event: 'handed_over', task: next, status: 'QUEUED', detail: next.choice };
  if (rest.reason !== 'quota' || !mayWaitForReset(task)) return undefined;
  return {
    ...rest,
    event: 'limited',
    status: 'QUEUED',
    task: { ...task, request: { ...task.request, catchUp: undefined } },
  };
}

/** The fields that change as a task is worked on. The others say what was asked, or belong to the scheduler. */
export function progressOf(task: TaskRecord): Patch<TaskRecord> {
  const { request, base, attempts, turn, landing, pullRequest, warnings } = task;
  return { request, base, attempts, turn, landing, pullRequest, warnings };
}

function decide(task: TaskRecord, event: TaskEvent): Move {
  switch (event.type) {
    case 'reply':
      requireReply(task, event);
      return { status: 'QUEUED', task: afterReply(task, event) };
    case 'land':
      return startLanding(task, event);
    case 'cancel':
      requireAction(task, 'cancel');
      return { status: 'CANCELLED', detail: event.detail };
    case 'started':
      return { status: task.request.step };
    case 'worked':
      return afterWork(withRound(task, { message: undefined }), event);
    case 'checked':
      return needsReview(task) ? { status: 'REVIEWING' } : repairOrRest(task);
    case 'reviewed':
      return repairOrRest(task);
    case 'gathered':
      return { status: 'CHECKING' };
    case 'decided':
      return onTheWinner(task);
    case 'landed':
      return { status: 'LANDED', detail: event.detail };
    case 'proposed':
      return { status: 'PR_OPENED', detail: event.detail };
    case 'bounced':
      return sendBackOrRest(task, event);
    case 'asked':
      return awaitingAnswer(task, event);
    case 'held':
      return { ...event, status: 'NEEDS_REVIEW' };
    case 'stood_down':
      return standingOf(task);
    case 'failed':
      return { ...event, status: 'FAILED' };
    case 'keys_missing':
      return { status: 'NEEDS_INPUT', reason: 'auth', detail: event.detail };
    case 'limit_over':
      return { status: 'QUEUED' };
    case 'keys_found':
      return { status: event.status };
    case 'service_closed':
      return { status: 'QUEUED', task: withRequest(task, { step: 'WORKING' }) };
  }
}

/** The task goes on as its winner would have, had that been its only attempt. */
function onTheWinner(contested: TaskRecord): Move {
  const { winner, why } = pickWinner(contested.attempts);
  const task = movedTo(contested, winner, why);
  const { status, reason, detail } = task;
  if (status === 'VERIFIED') return { task, ...landOrRest(task) };
  if (awaitsDecision(status) || status === 'FAILED') return { task, status, reason, detail: detail ?? undefined };
  return { task, status: 'FAILED', reason: 'worker_failed', detail: 'None of its attempts could go on.' };
}

function startLanding(task: TaskRecord, event: TaskEvent & { type: 'land' }): Move {
  const { acceptRisks, tree, isUnattended } = event;
  const mode = task.pullRequest ? 'pr' : event.mode;
  requireAction(task, 'land', { tree });
  requireAccepted(task, acceptRisks);
  // An earlier try may have moved the branch. With its commit, this one can ask git.
  const { commit, parent, batch } = task.landing?.mode === mode ? task.landing : {};
  const landing = { mode, acceptedRisks: riskKindsOf(task), isUnattended, commit, parent, batch };
  return { status: 'LANDING', task: { ...withRequest(task, { step: task.request.step }), landing } };
}

/** Whoever waits for one landing is told of a conflict or a failure at once. Otherwise the worker gets it. */
function sendBackOrRest(landing: TaskRecord, { reason, detail }: TaskEvent & { type: 'bounced' }): Move {
  const task = { ...landing, landing: undefined };
  const rest: Standing = reason ? { status: 'NEEDS_REVIEW', reason, detail } : standingOf(task);
  const text = reason ? detail : repairRequest(task);
  const isWorkersTurn = landing.landing?.isUnattended || reason === 'hook_refused';
  if (!text || !isWorkersTurn || !mayRepair(task)) return { ...rest, task };
  const { number, repairs } = task.request;
  const request = { number: number + 1, repairs: repairs + 1, catchUp: true };
  // Catching up finds the conflict again, and opens the round that resolves it.
  const next: TaskRecord =
    reason === 'conflict'
      ? { ...task, request: { ...request, step: 'CHECKING' } }
      : { ...withRepairRound(task, text), request: { ...request, step: 'WORKING' } };
  const warning = unattendedModeOf(task)
    ? undefined
    : `${reason === 'hook_refused' ? 'A commit hook' : 'Landing'} sent round ${roundNumber(task)} back to the worker. Look at it again.`;
  return {
    status: 'QUEUED',
    detail: `Sent back from landing. ${rest.detail ?? ''}`.trim(),
    task: withWarnings(next, warning),
  };
}

function afterWork(task: TaskRecord, { hasChanged, whyIdle = '' }: TaskEvent & { type: 'worked' }): Move {
  const { change, evidence } = resultOf(task);
  const { conflicts } = attemptOf(task);
  const status = 'NEEDS_REVIEW';
  if (!change?.files)
    return { task, status, reason: 'no_changes', detail: `The worker changed nothing. ${whyIdle}`.trim() };
  if (hasChanged) return { task, status: 'CHECKING' };
  // A conflict in a binary or a deleted file leaves no marker for the check to find.
  if (conflicts) {
    return {
      task,
      status,
      reason: 'conflict',
      detail: `Nothing was done about the conflict in ${listPaths(conflicts)}.`,
    };
  }
  // A commit message that a hook has refused is mended without touching a file.
  if (!evidence || (hasPassed(task) && roundOf(task).proposal?.subject && !repairRequest(task)))
    return { task, status: 'CHECKING' };
  // A person may have put something right before asking for this round, so the same change is worth another check.
  if (task.request.repairs === 0 || !repairRequest(task)) {
    return { task: withWarnings(task, `Round ${roundNumber(task)} changed nothing.`), status: 'CHECKING' };
  }
  const standing = standingOf(task);
  const detail = ['The last repair changed nothing.', whyIdle, standing.detail].filter(Boolean).join(' ');
  return { task, ...standing, detail };
}

function awaitingAnswer(task: TaskRecord, event: TaskEvent & { type: 'asked' }): Move {
  const { reason, detail, asked = detail, limit } = event;
  const step = task.status === 'REVIEWING' ? 'REVIEWING' : 'WORKING';
  const waiting = withRound(task, {
    asked: idOfAsking(asked ?? ''),
    limit,
    ...(reason === 'budget' && { isOverBudget: true }),
  });
  return { status: 'NEEDS_INPUT', reason, detail, task: { ...waiting, request: { ...task.request, step } } };
}

/** What names a plan or a question: another text is another id. */
export function idOfAsking(text: string): string {
  return sha256(text).slice(0, 8);
}

function needsReview(task: TaskRecord): boolean {
  const { review, isByHand } = resultOf(task);
  const { checkOnly, mayReview } = task.request;
  return Boolean(task.verifier && (isByHand || mayReview || !checkOnly)) && hasPassed(task) && !review?.verdict;
}

/** Sends failed checks or a rejection back to the worker while repairs remain. */
function repairOrRest(task: TaskRecord): Move {
  const { request } = task;
  const text = repairRequest(task);
  if (!text || request.checkOnly || !mayRepair(task)) return landOrRest(task);
  return {
    status: 'WORKING',
    detail: hasPassed(task) ? 'Repairing after a rejection.' : 'Repairing failed checks.',
    task: { ...withRepairRound(task, text), request: { ...request, repairs: request.repairs + 1 } },
  };
}

function landOrRest(task: TaskRecord): Move {
  const standing = standingOf(task);
  const mode = unattendedModeOf(task);
  if (!mode || standing.status !== 'VERIFIED' || obstacleTo('land', { ...task, ...standing })) return standing;
  const landing: Landing = { mode, acceptedRisks: [], isUnattended: true };
  return { status: 'LANDING', task: { ...task, landing } };
}

function mayRepair(task: TaskRecord): boolean {
  return attemptOf(task).worker !== undefined && task.request.repairs < task.maxRepairs;
}

function withRepairRound(task: TaskRecord, text: string): TaskRecord {
  return withNewRound(task, { key: `${keyOf(task)}-round-${roundNumber(task) + 1}`, text });
}
