import * as z from 'zod';
import { withNote } from '../../ledger/common.ts';
import { asKind, requireRecord, updateAs } from '../../ledger/store.ts';
import { awaitsDecision, isCheckOnly, isOver, type TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { type Arguments, parseArguments } from '../base/tool.ts';
import { enqueue, missingKeys, refuseInsideWorker } from '../scheduler/queue.ts';
import { submit } from '../scheduler/scheduler.ts';
import { shutdownBehind } from '../scheduler/shutdown.ts';
import type { Runtime } from '../system/runtime.ts';
import { repairRequest } from './briefs.ts';
import { nextAction } from './card.ts';
import { renewedSettings } from './create.ts';
import { replyInput } from './input.ts';
import type { TaskPatch } from './machine.ts';

const KEPT_REPLIES = 10;

interface Reply {
  message?: string;
  approvePlan?: boolean;
  recheck?: boolean;
}

/** Answers a plan or a question, retries what was held up, checks again, or asks the worker for another round. */
export async function replyToTask(runtime: Runtime, given: Arguments<typeof replyInput>): Promise<TaskRecord> {
  refuseInsideWorker(runtime.env);
  const { jobId, ...reply } = parseArguments('task_reply', z.object(replyInput), given);
  if (reply.recheck && (reply.message || reply.approvePlan)) {
    throw new TriangleError(
      'invalid_arguments',
      'A recheck gives no agent a turn, so it takes no message and no approval.',
    );
  }
  const { store } = runtime;
  const seen = asKind('task', await requireRecord(store, jobId));
  const [launchSettings, shutdown] = await Promise.all([renewedSettings(runtime, seen), shutdownBehind(seen)]);
  const replied = (task: TaskRecord): TaskPatch => {
    const said = reply.message ? recordReply(task, reply.message) : {};
    if (reply.recheck || !task.supervision?.resumeStatus) {
      const next = nextRound(task, reply);
      if (shutdown && (next.nextStep ?? task.nextStep) === 'WORKING') throw shutdown;
      const again = {
        status: 'QUEUED',
        attempt: task.attempt + 1,
        repairs: 0,
        landing: undefined,
        recheck: reply.recheck,
      } as const;
      return { ...next, ...enqueue(task, launchSettings), ...said, ...again, launchSettings };
    }
    const supervision = { ...task.supervision, fingerprints: launchSettings.fingerprints };
    const missing = missingKeys({ supervision }, runtime.env).join(', ');
    if (missing) throw new TriangleError('auth', `${jobId} needs ${missing}. Set it, and ask from that environment.`);
    return { ...said, supervision, launchSettings };
  };
  await submit(runtime, () => updateAs(store, 'task', jobId, replied));
  return asKind('task', await requireRecord(store, jobId));
}

function recordReply(task: TaskRecord, text: string): TaskPatch {
  const asked = task.reason === 'question' && task.detail ? clip(task.detail, 1000) : undefined;
  const replies = [...(task.replies ?? []), { asked, text: clip(text, 4000) }].slice(-KEPT_REPLIES);
  return { replies, ...withNote(task, `Reply: ${clip(text, 1000)}`) };
}

function nextRound(task: TaskRecord, { message, approvePlan, recheck }: Reply): TaskPatch {
  const { id, status, reason } = task;
  const refuse = (problem: string) => new TriangleError('wrong_status', `${id} ${problem}`);
  if (status === 'LANDED') throw refuse('has landed and takes no reply. Delegate a new task to change more.');
  if (isOver(status)) throw refuse(`is ${status}. ${nextAction(task)}`);
  if (!awaitsDecision(status)) throw refuse(`is ${status} and takes no reply yet. Call job_wait first.`);
  if (approvePlan && reason !== 'plan_approval') throw refuse('has no plan to approve. Leave approvePlan out.');
  const canCatchUp = Boolean(task.branch) && !isCheckOnly(task);
  if (recheck) {
    if (status === 'NEEDS_INPUT' || !task.change)
      throw refuse(`has no finished change to check again. ${nextAction(task)}`);
    return { nextStep: 'CHECKING', catchUp: canCatchUp };
  }
  const telling = (...texts: (string | undefined)[]) => ({
    key: `${id}-reply-${task.attempt}`,
    text: texts.filter(Boolean).join('\n\n') || undefined,
    approvePlan,
  });

  if (reason === 'plan_approval' || reason === 'question') {
    if (message || approvePlan) return { message: telling(task.message?.text, message) };
    throw refuse(
      `waits for ${reason === 'question' ? 'an answer. Give message' : 'a word on its plan. Give approvePlan: true, or a message'}.`,
    );
  }
  if (status === 'NEEDS_INPUT' && (task.nextStep === 'WORKING' || !message)) {
    return {
      // The user may have rebased before pushing, so the work starts from the branch as it is now.
      ...(reason === 'push_needed' && { base: undefined }),
      ...(message && {
        message: { ...task.message, ...telling(task.message?.text, message), approvePlan: task.message?.approvePlan },
      }),
    };
  }

  const cannotTell = reason === 'could_not_check' || reason === 'no_checks';
  const isBaseRed =
    task.evidence?.baseAlreadyFailing || task.evidence?.risks.some(({ kind }) => kind === 'base_failing');
  // What was missing or broken has usually been put right on the branch since.
  const catchUp = canCatchUp && Boolean(cannotTell || isBaseRed || reason === 'conflict');
  if (!message && reason === 'no_verdict') return { nextStep: 'REVIEWING' };
  // A landing's conflict is found again by catching up. What is in the way in the user's checkout is no worker's business.
  const wasAtLanding = reason === 'conflict' && !task.conflicts;
  const mayPassNow = reason === 'checks_failed' || reason === 'flaky';
  const onlyCheck = cannotTell || wasAtLanding || reason === 'base_failing' || (!task.worker && mayPassNow);
  if (!message && onlyCheck) return { nextStep: 'CHECKING', catchUp };
  if (!task.worker)
    throw refuse('has no worker to send this to. Change the code and verify again, or delegate a task.');
  const heldBack = reason && task.detail && !wasAtLanding ? `The change was held back: ${task.detail}` : '';
  const request = repairRequest(task) ?? heldBack;
  if (!message && !request) throw refuse(`is ${status}. Give a message that says what to change, or land it.`);
  return { nextStep: 'WORKING', round: task.round + 1, catchUp, message: telling(request, message) };
}
