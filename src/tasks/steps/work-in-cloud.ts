import { setTimeout as sleep } from 'node:timers/promises';
import type { Change, TaskRecord } from '../../../ledger/task.ts';
import { hasCode, messageOf, TriangleError } from '../../base/errors.ts';
import { writeAtomic } from '../../base/files.ts';
import { clip } from '../../base/text.ts';
import type { CloudPatch, CloudState, CloudWorker } from '../../providers/contract.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { applyPatch } from '../apply-patch.ts';
import { workerBrief } from '../briefs.ts';
import { patchPathOf, storeIfNew } from '../change.ts';
import { recorded, save, type TaskPatch, withWarning } from '../machine.ts';
import { fetchCommit, isPushed, remoteOf } from '../remote.ts';
import { standing } from '../standing.ts';
import { afterWork, keeping } from './after-work.ts';

const MAX_OVERDUE_OUTAGES = 10;
const WAITING = { status: 'NEEDS_INPUT', nextStep: 'WORKING' } as const;

/** Starts or goes on with the cloud session, and follows it until it needs a person or has a patch. */
export async function workInCloud(claim: Claim, before: TaskRecord, worker: CloudWorker): Promise<TaskPatch> {
  const { runtime, signal } = claim;
  const shutdown = worker.closed(runtime.env);
  if (shutdown) return { ...(await salvage(claim, before, worker, shutdown.message)), deadline: undefined };
  const startedAt = Date.now();
  const deadline = before.deadline ?? new Date(startedAt + before.timeoutSec * 1000).toISOString();
  let task = before.deadline ? before : await save(claim, { deadline });
  let state: CloudState = { phase: 'working' };
  let overdueOutages = 0;
  const leave = (patch: TaskPatch) => ({ ...patch, deadline: undefined });

  for (let outage: string | undefined; ; outage = undefined) {
    try {
      const unpushed = task.session ? undefined : await whyNotPushed(claim, task);
      if (unpushed) return leave({ ...WAITING, reason: 'push_needed', detail: unpushed });
      if (!task.session) task = await startSession(claim, task, worker);
      if (task.message) task = await sendMessage(claim, task, worker);
      const { id, cursor } = recorded(task.session, 'session');
      state = await worker.observe(id, cursor, runtime, signal);
      if (state.phase !== 'working') return leave(await react(claim, task, state));
    } catch (error) {
      const reason = (['auth', 'quota'] as const).find((code) => hasCode(error, code));
      if (reason) return leave({ ...WAITING, reason, detail: messageOf(error) });
      if (!hasCode(error, 'unavailable')) throw error;
      outage = messageOf(error);
    }
    const remainingMs = Date.parse(deadline) - Date.now();
    if (remainingMs <= 0 && !outage) break;
    // A laptop wakes before its network does, and the session may have finished long ago.
    if (remainingMs <= 0 && ++overdueOutages > MAX_OVERDUE_OUTAGES) break;
    const pauseMs = worker.pollIntervalMs(Date.now() - startedAt, runtime.env);
    await sleep(remainingMs > 0 ? Math.min(remainingMs, pauseMs) : pauseMs, undefined, { signal });
  }
  const kept = keeping(await takePatch(claim, task, state.patch).catch(() => undefined));
  const detail = `${task.provider} had not finished after ${task.timeoutSec} s.`;
  return leave({ ...kept, status: 'FAILED', reason: 'timed_out', detail });
}

/** A service that has shut down does no more work. It is asked once for what it has. */
async function salvage(claim: Claim, task: TaskRecord, worker: CloudWorker, why: string): Promise<TaskPatch> {
  const { runtime, signal } = claim;
  const { session, message, evidence } = task;
  const failed = (detail: string): TaskPatch => ({
    status: 'FAILED',
    reason: 'service_closed',
    detail,
    message: undefined,
  });
  // The change has been checked, and only its repair cannot be sent.
  const rest = message && evidence ? standing(task) : undefined;
  if (rest?.status === 'NEEDS_REVIEW') return { ...rest, message: undefined, ...withWarning(task, why) };
  if (!session) return failed(why);

  const state = await worker.observe(session.id, session.cursor, runtime, signal).catch((error) => {
    if (hasCode(error, 'service_closed')) return messageOf(error);
    throw error;
  });
  if (typeof state === 'string') return failed(state);
  try {
    if (state.phase === 'done' && !message) return await react(claim, task, state);
    return { ...keeping(await takePatch(claim, task, state.patch)), ...failed(why) };
  } catch (error) {
    if (!state.patch || signal.aborted) throw error;
    // It does not apply here, and there will be no other chance to fetch it.
    const path = patchPathOf(runtime.paths, session.id);
    await writeAtomic(path, state.patch.diff, 0o600);
    return failed(`${why} Its patch is kept in ${path}. ${messageOf(error)}`);
  }
}

async function whyNotPushed({ signal }: Claim, { repoPath, branch = '', base, provider }: TaskRecord) {
  const remote = await remoteOf(repoPath, branch);
  if (!remote) return `${provider} works from a pushed branch, and ${repoPath} has no remote. Add one and push.`;
  if (await isPushed(repoPath, remote, recorded(base, 'base'), signal)) return undefined;
  return `${provider} works from a pushed branch, and ${branch} is ahead of ${remote.name}. Push it.`;
}

async function startSession(claim: Claim, task: TaskRecord, worker: CloudWorker): Promise<TaskRecord> {
  const { url: remoteUrl, branch } = recorded(await remoteOf(task.repoPath, task.branch ?? ''), 'remote');
  const { id: key, title, createdAt } = task;
  const work = { key, title, createdAt: createdAt ?? '', prompt: workerBrief(task), remoteUrl, branch };
  return save(claim, { session: await worker.start(work, claim.runtime, claim.signal), message: undefined });
}

async function sendMessage(claim: Claim, task: TaskRecord, worker: CloudWorker): Promise<TaskRecord> {
  const session = recorded(task.session, 'session');
  const cursor = await worker.reply(session.id, recorded(task.message, 'message'), claim.runtime, claim.signal);
  return save(claim, { session: { ...session, cursor }, message: undefined });
}

async function react(claim: Claim, task: TaskRecord, { phase, text, patch }: CloudState): Promise<TaskPatch> {
  const detail = text && clip(text, 4000);
  if (phase === 'plan_approval') return { ...WAITING, reason: 'plan_approval', detail };
  if (phase === 'question') return { ...WAITING, reason: 'question', detail };
  if (phase === 'paused') return { ...WAITING, reason: 'question', detail: detail ?? 'The session is paused.' };
  if (phase === 'done') {
    return { workerSaid: text && clip(text, 1000), ...afterWork(task, await takePatch(claim, task, patch)) };
  }
  const kept = keeping(await takePatch(claim, task, patch).catch(() => undefined));
  return { ...kept, status: 'FAILED', reason: 'worker_failed', detail };
}

/** Applies the session's patch at its own base. Undefined when that is what the task already holds. */
async function takePatch(
  { runtime, signal }: Claim,
  task: TaskRecord,
  patch?: CloudPatch,
): Promise<Change | undefined> {
  if (!patch) return undefined;
  const { repoPath } = task;
  const wanted = patch.baseCommit ?? recorded(task.base, 'base');
  const base = await fetchCommit(repoPath, await remoteOf(repoPath, task.branch ?? ''), wanted, signal);
  if (!base) {
    const problem = `The session's patch is based on ${clip(wanted, 64)}, which ${repoPath} does not have`;
    throw new TriangleError('base_missing', `${problem}. Fetch that commit, then verify the session's patch.`);
  }
  const tree = await applyPatch(repoPath, base, Buffer.from(patch.diff));
  return storeIfNew(runtime, task, base, tree);
}
