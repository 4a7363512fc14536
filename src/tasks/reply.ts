import * as z from 'zod';
import { withNote } from '../../ledger/common.ts';
import { asKind, requireRecord, updateAs } from '../../ledger/store.ts';
import { awaitsDecision, isOver, type TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { type Arguments, parseArguments } from '../base/tool.ts';
import { dispatch } from '../supervisor/dispatch.ts';
import { enqueue, missingKeys, refuseInsideWorker } from '../supervisor/queue.ts';
import type { Runtime } from '../system/runtime.ts';
import { repairRequest } from './briefs.ts';
import { renewedSettings } from './create.ts';
import { replyInput } from './input.ts';
import type { TaskPatch } from './machine.ts';

interface Reply {
  message?: string;
  approvePlan?: boolean;
}

/** Answers a plan or a question, retries what was held up, or asks the worker for another round. */
export async function replyToTask(runtime: Runtime, given: Arguments<typeof replyInput>): Promise<TaskRecord> {
  refuseInsideWorker(runtime.env);
  const { jobId, ...reply } = parseArguments('task_reply', z.object(replyInput), given);
  const { store, env } = runtime;
  const seen = asKind('task', await requireRecord(store, jobId));
  if (seen.supervision?.resumeStatus) {
    const missing = missingKeys(seen, env).join(', ');
    if (missing) throw new TriangleError('auth', `${jobId} needs ${missing}. Set it, and ask from that environment.`);
  } else {
    const launchSettings = await renewedSettings(runtime, seen);
    await updateAs(store, 'task', jobId, (task) => ({
      ...nextRound(task, reply),
      ...enqueue(task, launchSettings),
      ...(reply.message && withNote(task, `Reply: ${clip(reply.message, 1000)}`)),
      launchSettings,
      status: 'QUEUED',
      attempt: task.attempt + 1,
      repairs: 0,
      landing: undefined,
    }));
  }
  await dispatch(runtime);
  return asKind('task', await requireRecord(store, jobId));
}

function nextRound(task: TaskRecord, { message, approvePlan }: Reply): TaskPatch {
  const { id, status, reason } = task;
  const refuse = (problem: string) => new TriangleError('wrong_status', `${id} ${problem}`);
  if (isOver(status)) throw refuse(`is ${status}. Delegate a new task, or give its ref to task_verify.`);
  if (!awaitsDecision(status)) throw refuse(`is ${status} and takes no reply yet. Call job_wait first.`);
  if (approvePlan && reason !== 'plan_approval') throw refuse('has no plan to approve. Leave approvePlan out.');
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
  // What was missing has usually been committed to the branch since.
  const catchUp = Boolean(task.branch) && task.origin !== 'working_tree' && (cannotTell || reason === 'conflict');
  if (!message && reason === 'no_verdict') return { nextStep: 'REVIEWING' };
  if (!message && (cannotTell || (!task.worker && reason === 'checks_failed')))
    return { nextStep: 'CHECKING', catchUp };
  if (!task.worker)
    throw refuse('has no worker to send this to. Change the code and verify again, or delegate a task.');
  const standingRequest =
    repairRequest(task) ?? (reason && task.detail ? `The change was held back: ${task.detail}` : '');
  if (!message && !standingRequest) throw refuse(`is ${status}. Give a message that says what to change, or land it.`);
  return { nextStep: 'WORKING', round: task.round + 1, catchUp, message: telling(standingRequest, message) };
}
