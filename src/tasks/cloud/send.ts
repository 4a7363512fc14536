import { buffer } from 'node:stream/consumers';
import type { TaskRecord } from '../../../ledger/task.ts';
import { hasCode, messageOf, required, TriangleError } from '../../base/errors.ts';
import { markdownFence, markdownSection } from '../../base/markdown.ts';
import { redact } from '../../base/redact.ts';
import { listPaths } from '../../base/text.ts';
import { keyOf } from '../../core/attempts.ts';
import { attemptOf, resultOf, roundNumber, roundOf, withAttempt, withRound, withWarnings } from '../../core/rounds.ts';
import { repairRequest } from '../../core/standing.ts';
import type { CloudSession, CloudWorker, Progress } from '../../providers/cloud-contract.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { treeOf } from '../../system/git-queries.ts';
import { workerBrief } from '../briefs.ts';
import { patchBetween } from '../change.ts';
import { recallSecrets } from '../patch-secrets.ts';
import { isPushed, remoteOf } from '../remote.ts';
import { save } from '../step.ts';

const MAX_PROMPTED_PATCH_BYTES = 60_000;

/** Sends what the worker has yet to hear: the whole task, or the round's message. Safe to repeat from any point. */
export async function sendUnsent(claim: Claim, task: TaskRecord, worker: CloudWorker): Promise<TaskRecord> {
  const { session } = attemptOf(task);
  const { message } = roundOf(task);
  if (!session) return startSession(claim, task, worker);
  if (!message) return task;
  // The worker is asked to move its change onto a commit, which it has to be able to fetch.
  if (attemptOf(task).conflicts) await pushedRemote(claim, task, worker);
  try {
    const said = { ...message, progress: await baseAndTreeOf(task) };
    const cursor = await worker.reply(session.id, said, claim.runtime, claim.signal);
    return await save(claim, heardBy(task, { ...session, cursor }));
  } catch (error) {
    if (!hasCode(error, 'session_gone') || task.origin !== 'delegate') throw error;
    const warning = `A new session took over from ${session.id} in round ${roundNumber(task)}. ${messageOf(error)}`;
    return startSession(claim, withWarnings(task, warning), worker);
  }
}

/** Names the start that the task would make next. The session that is to be replaced stays on record until then. */
export function startKeyOf(task: TaskRecord): string {
  const replaced = attemptOf(task).session?.id;
  return replaced ? `${keyOf(task)} after ${replaced}` : keyOf(task);
}

/** The task with the message that makes its worker go on with a turn that has ended unfinished. */
export function withGoOn(task: TaskRecord, why: string): TaskRecord {
  const { session, conflicts } = attemptOf(task);
  const text = [
    `Your last turn ended before the work was done. ${why} Go on from where you were.`,
    conflicts && `Resolve the conflict with ${task.base} in ${listPaths(conflicts)}.`,
    repairRequest(task),
  ];
  const key = `${task.id} after ${session?.id} ${session?.cursor}`;
  return withRound(task, { message: { key, text: text.filter(Boolean).join('\n\n') } });
}

async function startSession(claim: Claim, task: TaskRecord, worker: CloudWorker): Promise<TaskRecord> {
  const remote = await pushedRemote(claim, task, worker);
  const progress = await baseAndTreeOf(task);
  const prompt = (remote ? await workSoFar(claim, task) : '') + (await workerBrief(task));
  const { title, repoPath } = task;
  const config = required(attemptOf(task).worker, 'worker');
  const work = { ...progress, key: startKeyOf(task), config, title, prompt, repoPath, remote };
  return save(claim, heardBy(task, await worker.start(work, claim.runtime, claim.signal)));
}

/** The task once `session` has all that there was to send. */
export function heardBy(task: TaskRecord, session: CloudSession): TaskRecord {
  return withRound(withAttempt(task, { session }), { message: undefined });
}

async function baseAndTreeOf(task: TaskRecord): Promise<Progress> {
  const { change } = resultOf(task);
  if (change) return { base: change.base, tree: change.tree };
  const base = required(task.base, 'base');
  return { base, tree: await treeOf(task.repoPath, base) };
}

/** The remote that a worker clones, if it clones one. Throws `push_needed` while that lacks the base. */
async function pushedRemote({ signal }: Claim, task: TaskRecord, { takes }: CloudWorker) {
  if (takes === 'upload') return undefined;
  const { repoPath, branch = '', provider } = task;
  const needs = (what: string) =>
    new TriangleError('push_needed', `${provider} works from a pushed branch, and ${what}`);
  const remote = await remoteOf(repoPath, branch);
  if (!remote) throw needs(`${repoPath} has no remote. Add one and push.`);
  if (await isPushed(repoPath, remote, (await baseAndTreeOf(task)).base, signal)) return remote;
  throw needs(`${branch} is ahead of ${remote.name}. Push it.`);
}

/** We push nothing, so a new session on a clone can get the kept change only through its prompt. */
async function workSoFar({ runtime }: Claim, task: TaskRecord): Promise<string> {
  const { change } = resultOf(task);
  if (!change?.files) return '';
  const patch = await buffer(patchBetween(task.repoPath, change.base, change.tree));
  if (patch.length > MAX_PROMPTED_PATCH_BYTES) {
    const problem = `The work so far is too large to be given to a new session of ${task.provider}`;
    throw new TriangleError('too_large', `${problem}. It is kept: land it, or go on from its ref.`);
  }
  await recallSecrets(runtime.artifacts, keyOf(task), change.secretPlaces);
  return markdownSection('The work so far: apply this patch first', markdownFence(redact(patch.toString()), 'diff'));
}
