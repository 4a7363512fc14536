import { patchOf, saveArtifact } from '../../../ledger/artifacts.ts';
import type { UsageLimit } from '../../../ledger/common.ts';
import type { TaskReason, TaskRecord } from '../../../ledger/task.ts';
import { hasCode, messageOf, required } from '../../base/errors.ts';
import { redact } from '../../base/redact.ts';
import { clip } from '../../base/text.ts';
import { attemptOf, resultOf, roundOf, withChange, withRound, withWarnings } from '../../core/rounds.ts';
import { standingOf } from '../../core/standing.ts';
import { idOfAsking } from '../../core/transition.ts';
import { CallFailure } from '../../providers/cloud/http.ts';
import type { CloudState, CloudWorker } from '../../providers/cloud-contract.ts';
import { CloudPoller } from '../../providers/cloud-poller.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { keepAsked, observeAndLog } from '../cloud/log.ts';
import { sendUnsent, withGoOn } from '../cloud/send.ts';
import { withTurnStopped } from '../cloud/stop.ts';
import { takeWork, withUnfinishedWork, withUsage } from '../cloud/take-work.ts';
import { withWorkersWord } from '../land/message/proposal.ts';
import { type Outcome, save } from '../step.ts';

const MAX_INTERRUPTIONS = 2;
const NEEDING_A_PERSON = ['auth', 'quota', 'push_needed'] as const;

/** Starts or goes on with the cloud session, and follows it until it needs a person or has a change. */
export async function workInCloud(claim: Claim, before: TaskRecord, worker: CloudWorker): Promise<Outcome> {
  const { runtime, signal } = claim;
  const shutdown = worker.closed?.(runtime.env);
  if (shutdown) return salvage(claim, before, worker, shutdown.message);
  const deadline = before.turn?.deadline ?? new Date(Date.now() + before.timeoutSec * 1000).toISOString();
  let task = before.turn?.deadline ? before : await save(claim, { ...before, turn: { deadline } });
  let outcome: Outcome | undefined;

  const sendAndObserve = async () => {
    if (attemptOf(task).session && roundOf(task).message?.plan) {
      const state = await observe(claim, task, worker);
      if (isOtherPlan(task, state)) {
        task = withoutApproval(task);
        return state;
      }
      task = await save(claim, withConfirmedApproval(task));
    }
    task = await sendUnsent(claim, task, worker);
    return observe(claim, task, worker);
  };
  // An outage can interrupt this anywhere, even while a branch is fetched, so each call does whatever is still undone.
  const advance = async () => {
    const state = await sendAndObserve();
    if (state.phase !== 'working') outcome = await react(claim, task, state);
    return state;
  };

  try {
    const last = await new CloudPoller(runtime, signal, Date.parse(deadline)).untilSettled(worker, advance);
    if (outcome) return outcome;
    const kept = await withTurnStopped(claim, task, worker, last);
    return failing(kept, 'timed_out', `${task.provider} had not finished after ${task.timeoutSec} s.`);
  } catch (error) {
    const reason = NEEDING_A_PERSON.find((code) => hasCode(error, code));
    if (reason) return asking(task, reason, messageOf(error), error instanceof CallFailure ? error.limit : undefined);
    throw error;
  }
}

/** A service that has shut down does no more work. It is asked once for what it has. */
async function salvage(claim: Claim, before: TaskRecord, worker: CloudWorker, why: string): Promise<Outcome> {
  const { session } = attemptOf(before);
  const hadMessage = roundOf(before).message !== undefined;
  const task = withRound(before, { message: undefined });
  // The change has been checked, and only its repair cannot be sent.
  if (hadMessage && resultOf(task).evidence && standingOf(task).status === 'NEEDS_REVIEW') {
    return { task: withWarnings(task, why), event: { type: 'stood_down' } };
  }
  if (!session) return failing(task, 'service_closed', why);

  const state = await observe(claim, task, worker).catch((error) => {
    if (hasCode(error, 'service_closed')) return messageOf(error);
    throw error;
  });
  if (typeof state === 'string') return failing(task, 'service_closed', state);
  try {
    if (state.phase === 'done' && !hadMessage) return await react(claim, task, state);
    return failing(withChange(task, await takeWork(claim, task, state)), 'service_closed', why);
  } catch (error) {
    if (!state.patch || claim.signal.aborted) throw error;
    // It does not apply here, and there will be no other chance to fetch it.
    const path = await saveArtifact(claim.runtime.artifacts, patchOf(session.id), state.patch.diff.toString());
    return failing(task, 'service_closed', `${why} Its patch is kept in ${path}. ${messageOf(error)}`);
  }
}

/** A session that the service has lost is one more way for a turn to end early. */
function observe(claim: Claim, task: TaskRecord, worker: CloudWorker): Promise<CloudState> {
  return observeAndLog(claim, task, worker).catch((error) => {
    if (hasCode(error, 'session_gone')) return { phase: 'interrupted', text: messageOf(error) };
    throw error;
  });
}

/** A plan can be revised on the service's side after the person has read it. */
function isOtherPlan(task: TaskRecord, { phase, plan, text }: CloudState): boolean {
  return phase === 'plan_approval' && idOfAsking(redact(plan ?? text ?? '')) !== roundOf(task).message?.plan;
}

/** Words that came with the approval wait for the next reply. */
function withoutApproval(task: TaskRecord): TaskRecord {
  const { key = '', text } = roundOf(task).message ?? {};
  return withRound(task, { message: text ? { key, text } : undefined });
}

function withConfirmedApproval(task: TaskRecord): TaskRecord {
  return withRound(task, { message: { ...required(roundOf(task).message, 'message'), plan: undefined } });
}

async function react(claim: Claim, task: TaskRecord, state: CloudState): Promise<Outcome> {
  const { phase, text, plan } = state;
  if (phase === 'done') {
    const change = await takeWork(claim, task, state);
    const done = withWorkersWord(withUsage(withChange(task, change), state), undefined, text);
    return { task: done, event: { type: 'worked', hasChanged: change !== undefined } };
  }
  if (phase === 'plan_approval' || phase === 'question' || phase === 'paused') {
    const whole = text ?? (phase === 'paused' ? 'The session is paused.' : '');
    const detail = (await keepAsked(claim, task, whole)) || undefined;
    const reason = phase === 'paused' ? 'question' : phase;
    const event = { type: 'asked', reason, detail, asked: plan ?? whole } as const;
    return { task: await withUnfinishedWork(claim, task, state), event };
  }
  const why = clip(text ?? '', 4000);
  const kept = await withUnfinishedWork(claim, withGoOn(task, why), state);
  if (phase === 'auth' || phase === 'quota') return asking(kept, phase, why, state.limit);
  const interruptions = (task.turn?.interruptions ?? 0) + 1;
  // A session that was only handed in for checking is not ours to keep going.
  const mayGoOn = phase === 'interrupted' && interruptions <= MAX_INTERRUPTIONS && task.origin === 'delegate';
  return mayGoOn ? { task: { ...kept, turn: { ...task.turn, interruptions } } } : failing(kept, 'worker_failed', why);
}

function asking(task: TaskRecord, reason: TaskReason, detail: string, limit: UsageLimit | undefined): Outcome {
  return { task, event: { type: 'asked', reason, detail, limit } };
}

function failing(task: TaskRecord, reason: TaskReason, detail: string): Outcome {
  return { task, event: { type: 'failed', reason, detail } };
}
