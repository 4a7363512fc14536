import { patchOf, saveArtifact } from '../../../ledger/artifacts.ts';
import type { Change } from '../../../ledger/attempt.ts';
import type { TaskReason, TaskRecord } from '../../../ledger/task.ts';
import { hasCode, messageOf, required, TriangleError } from '../../base/errors.ts';
import { redact } from '../../base/redact.ts';
import { clip } from '../../base/text.ts';
import { attemptOf, resultOf, roundOf, withAttempt, withChange, withRound, withWarnings } from '../../core/rounds.ts';
import { standingOf } from '../../core/standing.ts';
import { idOfAsking } from '../../core/transition.ts';
import type { CloudPatch, CloudState, CloudWorker } from '../../providers/cloud-contract.ts';
import { CloudPoller } from '../../providers/cloud-poller.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { applyPatch } from '../apply-patch.ts';
import { workerBrief } from '../briefs.ts';
import { storeIfNew } from '../change.ts';
import { withWorkersWord } from '../land/message/proposal.ts';
import { fetchCommit, isPushed, remoteOf } from '../remote.ts';
import { type Outcome, save } from '../step.ts';

/** Starts or goes on with the cloud session, and follows it until it needs a person or has a patch. */
export async function workInCloud(claim: Claim, before: TaskRecord, worker: CloudWorker): Promise<Outcome> {
  const { runtime, signal } = claim;
  const shutdown = worker.closed(runtime.env);
  if (shutdown) return salvage(claim, before, worker, shutdown.message);
  const deadline = before.turn?.deadline ?? new Date(Date.now() + before.timeoutSec * 1000).toISOString();
  let task = before.turn?.deadline ? before : await save(claim, { ...before, turn: { deadline } });
  const unpushed = attemptOf(task).session ? undefined : await whyNotPushed(claim, task);
  if (unpushed) return asking(task, 'push_needed', unpushed);

  // An outage can interrupt this anywhere, so each call first sends whatever is still unsent.
  const sendAndObserve = async () => {
    if (!attemptOf(task).session) task = await startSession(claim, task, worker);
    if (roundOf(task).message?.plan) {
      const state = await observe(claim, task, worker);
      if (isOtherPlan(task, state)) {
        task = withoutApproval(task);
        return state;
      }
      task = await save(claim, withConfirmedApproval(task));
    }
    if (roundOf(task).message) task = await sendMessage(claim, task, worker);
    return observe(claim, task, worker);
  };

  let state: CloudState;
  try {
    state = await new CloudPoller(runtime, signal, Date.parse(deadline)).untilSettled(worker, sendAndObserve);
  } catch (error) {
    const reason = (['auth', 'quota'] as const).find((code) => hasCode(error, code));
    if (reason) return asking(task, reason, messageOf(error));
    throw error;
  }
  if (state.phase !== 'working') return react(claim, task, state);
  const kept = await takePatch(claim, task, state.patch).catch(() => undefined);
  return failing(task, kept, 'timed_out', `${task.provider} had not finished after ${task.timeoutSec} s.`);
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
  if (!session) return failing(task, undefined, 'service_closed', why);

  const state = await observe(claim, task, worker).catch((error) => {
    if (hasCode(error, 'service_closed')) return messageOf(error);
    throw error;
  });
  if (typeof state === 'string') return failing(task, undefined, 'service_closed', state);
  try {
    if (state.phase === 'done' && !hadMessage) return await react(claim, task, state);
    return failing(task, await takePatch(claim, task, state.patch), 'service_closed', why);
  } catch (error) {
    if (!state.patch || claim.signal.aborted) throw error;
    // It does not apply here, and there will be no other chance to fetch it.
    const path = await saveArtifact(claim.runtime.artifacts, patchOf(session.id), state.patch.diff);
    return failing(task, undefined, 'service_closed', `${why} Its patch is kept in ${path}. ${messageOf(error)}`);
  }
}

async function whyNotPushed({ signal }: Claim, { repoPath, branch = '', base, provider }: TaskRecord) {
  const remote = await remoteOf(repoPath, branch);
  if (!remote) return `${provider} works from a pushed branch, and ${repoPath} has no remote. Add one and push.`;
  if (await isPushed(repoPath, remote, required(base, 'base'), signal)) return undefined;
  return `${provider} works from a pushed branch, and ${branch} is ahead of ${remote.name}. Push it.`;
}

async function startSession(claim: Claim, task: TaskRecord, worker: CloudWorker): Promise<TaskRecord> {
  const { url: remoteUrl, branch } = required(await remoteOf(task.repoPath, task.branch ?? ''), 'remote');
  const work = { key: task.id, title: task.title, prompt: await workerBrief(task), remoteUrl, branch };
  const session = await worker.start(work, claim.runtime, claim.signal);
  return save(claim, withRound(withAttempt(task, { session }), { message: undefined }));
}

async function sendMessage(claim: Claim, task: TaskRecord, worker: CloudWorker): Promise<TaskRecord> {
  const session = required(attemptOf(task).session, 'session');
  const cursor = await worker.reply(
    session.id,
    required(roundOf(task).message, 'message'),
    claim.runtime,
    claim.signal,
  );
  return save(claim, withRound(withAttempt(task, { session: { ...session, cursor } }), { message: undefined }));
}

function observe({ runtime, signal }: Claim, task: TaskRecord, worker: CloudWorker): Promise<CloudState> {
  const { id, cursor } = required(attemptOf(task).session, 'session');
  return worker.observe(id, cursor, runtime, signal);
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

async function react(claim: Claim, task: TaskRecord, { phase, text, plan, patch }: CloudState): Promise<Outcome> {
  const detail = text && clip(text, 4000);
  if (phase === 'plan_approval' || phase === 'question') {
    return { task, event: { type: 'asked', reason: phase, detail, asked: plan ?? text } };
  }
  if (phase === 'paused') return asking(task, 'question', detail ?? 'The session is paused.');
  if (phase !== 'done') {
    return failing(task, await takePatch(claim, task, patch).catch(() => undefined), 'worker_failed', detail);
  }
  const change = await takePatch(claim, task, patch);
  const done = withWorkersWord(withChange(task, change), undefined, text);
  return { task: done, event: { type: 'worked', hasChanged: change !== undefined } };
}

function asking(task: TaskRecord, reason: TaskReason, detail: string): Outcome {
  return { task, event: { type: 'asked', reason, detail } };
}

/** Keeps whatever the session has made. */
function failing(task: TaskRecord, change: Change | undefined, reason: TaskReason, detail?: string): Outcome {
  return { task: change?.files ? withChange(task, change) : task, event: { type: 'failed', reason, detail } };
}

/** Applies the session's patch at its own base. Undefined when that is what the task already holds. */
async function takePatch(
  { runtime, signal }: Claim,
  task: TaskRecord,
  patch?: CloudPatch,
): Promise<Change | undefined> {
  if (!patch) return undefined;
  const { repoPath } = task;
  const wanted = patch.baseCommit ?? required(task.base, 'base');
  const base = await fetchCommit(repoPath, await remoteOf(repoPath, task.branch ?? ''), wanted, signal);
  if (!base) {
    const problem = `The session's patch is based on ${clip(wanted, 64)}, which ${repoPath} does not have`;
    throw new TriangleError('base_missing', `${problem}. Fetch that commit, then verify the session's patch.`);
  }
  const tree = await applyPatch(repoPath, base, Buffer.from(patch.diff));
  return storeIfNew(runtime, task, base, tree);
}
