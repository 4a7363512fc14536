import * as z from 'zod';
import { withNote } from '../../ledger/common.ts';
import { asKind, requireAs, updateAs } from '../../ledger/store.ts';
import { hasStopped, isOver, type TaskRecord } from '../../ledger/task.ts';
import { readBudget } from '../base/budget.ts';
import { TriangleError } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { type Arguments, parseArguments } from '../base/tool.ts';
import { movedTo, viewOf } from '../core/attempts.ts';
import { withBudget } from '../core/budget.ts';
import type { Reply } from '../core/events.ts';
import { requireReply } from '../core/guards.ts';
import { queueOf, unattendedModeOf } from '../core/landing.ts';
import { otherAttemptOf } from '../core/replies.ts';
import { attemptOf } from '../core/rounds.ts';
import { transition } from '../core/transition.ts';
import { enqueue, missingKeys, refuseInsideWorker } from '../scheduler/queue.ts';
import { submit } from '../scheduler/scheduler.ts';
import { shutdownBehind } from '../scheduler/shutdown.ts';
import { untilReleased } from '../scheduler/stop.ts';
import type { Runtime } from '../system/runtime.ts';
import { hasEditsByHand } from './by-hand/edits.ts';
import { handInEdits } from './by-hand/hand-in.ts';
import { checkoutOf, workFolderOf } from './change.ts';
import { renewedSettings } from './create.ts';
import { failedBecauseOf, requireDependencies } from './dependents.ts';
import { replyInput } from './input.ts';
import { readNews } from './pull-request/news.ts';
import { refuseIfReplaced } from './replaced.ts';

const KEPT_REPLIES = 10;

interface ReplyOptions {
  /** Given the tasks that the reply would have land or push by themselves. Throws to refuse. */
  requireConsent?: (tasks: TaskRecord[]) => Promise<void>;
}

/** Answers a plan or a question, retries what was held up or has stopped, checks again, or asks for another round. */
export async function replyToTask(
  runtime: Runtime,
  given: Arguments<typeof replyInput>,
  { requireConsent }: ReplyOptions = {},
): Promise<TaskRecord> {
  refuseInsideWorker(runtime.env);
  const { jobId, ...reply } = parseArguments('task_reply', z.object(replyInput), given);
  if (reply.recheck && (reply.message || reply.approvePlan)) {
    throw new TriangleError(
      'invalid_arguments',
      'A recheck gives no agent a turn, so it takes no message and no approval.',
    );
  }
  const { store } = runtime;
  const seen = await requireAs(store, 'task', jobId);
  const other = otherAttemptOf(seen, reply);
  if (other) {
    requireReply(seen, reply);
    await requireNothingLeftBehind(runtime, seen);
  }
  if (isOver(seen.status)) {
    requireReply(seen, reply);
    await refuseIfReplaced(store, seen);
    await requireDependencies(store, seen);
    // Its last supervisor may still be ending its agent and saving its work.
    await untilReleased(runtime, jobId);
  }
  // gh is run in the repository, of which a member who did not delegate the task has no mirror yet.
  if (seen.status === 'PR_OPENED') await runtime.team?.fetchWork(seen);
  const news = seen.status === 'PR_OPENED' ? await readNews(seen, reply) : undefined;
  const dependents = hasStopped(seen.status) ? await failedBecauseOf(store, jobId) : [];
  const landing = [...(needsNewConsent(seen) ? [seen] : []), ...dependents.filter(unattendedModeOf)];
  if (landing.length > 0) await requireConsent?.(landing);
  const writes = [await prepareReply(runtime, seen, { ...reply, news })];
  for (const dependent of dependents) {
    // One that cannot go on stays as it is, and its own card says what to do.
    const write = await prepareReply(runtime, dependent, {});
    writes.push(() => write().catch((error) => (error instanceof TriangleError ? dependent : Promise.reject(error))));
  }
  await submit(runtime, async () => {
    for (const write of writes) await write();
  });
  return requireAs(store, 'task', jobId);
}

/** A task leaves an attempt only once that attempt's ref holds all of its work. */
async function requireNothingLeftBehind(runtime: Runtime, seen: TaskRecord): Promise<void> {
  const jobId = seen.id;
  // Its last supervisor may be about to close the worker's folder.
  const task = attemptOf(seen).workspace ? asKind('task', await untilReleased(runtime, jobId)) : seen;
  const refusal = (why: string) => new TriangleError('wrong_status', `${jobId} cannot change its attempt: ${why}.`);
  if (attemptOf(task).workspace && !attemptOf(task).jobId) {
    throw refusal(`${workFolderOf(runtime.paths, task)} has work that its change lacks. Reply to its worker first`);
  }
  if (await hasEditsByHand(runtime, task)) {
    throw refusal(`${checkoutOf(runtime.paths, jobId, 'open')} has edits of yours. Have them rechecked, or undo them`);
  }
}

/** A cancel withdraws the consent to land, and an opened pull request has used it up. A failure does neither. */
function needsNewConsent(task: TaskRecord): boolean {
  return task.status === 'PR_OPENED' || (task.status === 'CANCELLED' && unattendedModeOf(task) !== undefined);
}

/** Returns the write that makes the reply. */
async function prepareReply(
  runtime: Runtime,
  seen: TaskRecord,
  { budget: written, ...reply }: Reply & { budget?: string },
) {
  const budget = readBudget(written);
  const other = otherAttemptOf(seen, reply);
  const next = other ? movedTo(seen, other, '') : seen;
  const launchSettings = await renewedSettings(runtime, next);
  // In a team, only the runner knows which service its provider reaches.
  const shutdown = runtime.team ? undefined : await shutdownBehind(next);
  const withEdits = await handInEdits(runtime, seen);
  const replied = (task: TaskRecord) => {
    const said = {
      ...(reply.message && withWords(other ? viewOf(task, other) : task, reply.message)),
      ...(budget && withBudget(task, budget)),
      launchSettings,
    };
    if (!task.supervision?.resumeStatus) {
      const queued = transition(withEdits(task), { type: 'reply', ...reply });
      if (shutdown && queued.request?.step === 'WORKING') throw shutdown;
      return {
        ...queued,
        ...said,
        ...(task.status === 'PR_OPENED' && { commitMessage: undefined }),
        ...enqueue(task, launchSettings, {
          ...queueOf({ ...next, status: 'QUEUED', reason: undefined }),
          after: hasStopped(task.status) ? task.after : undefined,
        }),
      };
    }
    // It only waits for its keys. Once they are ours, the scheduler lets its step go on.
    requireReply(task, reply);
    const supervision = { ...task.supervision, fingerprints: launchSettings.fingerprints };
    const missing = missingKeys({ supervision }, runtime.env).join(', ');
    if (missing) throw new TriangleError('auth', `${task.id} needs ${missing}. Set it, and ask from that environment.`);
    return { ...said, supervision };
  };
  return () => updateAs(runtime.store, 'task', seen.id, replied);
}

function withWords(task: TaskRecord, text: string) {
  const asked = task.reason === 'question' && task.detail ? clip(task.detail, 1000) : undefined;
  const replies = [...(task.replies ?? []), { asked, text: clip(text, 4000) }].slice(-KEPT_REPLIES);
  return { replies, ...withNote(task, `Reply: ${clip(text, 1000)}`) };
}
