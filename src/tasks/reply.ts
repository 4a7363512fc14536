import * as z from 'zod';
import { withNote } from '../../ledger/common.ts';
import { asKind, requireRecord, updateAs } from '../../ledger/store.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { type Arguments, parseArguments } from '../base/tool.ts';
import { requireAction } from '../core/guards.ts';
import { actionOfReply } from '../core/replies.ts';
import { transition } from '../core/transition.ts';
import { enqueue, missingKeys, refuseInsideWorker } from '../scheduler/queue.ts';
import { submit } from '../scheduler/scheduler.ts';
import { shutdownBehind } from '../scheduler/shutdown.ts';
import type { Runtime } from '../system/runtime.ts';
import { renewedSettings } from './create.ts';
import { replyInput } from './input.ts';

const KEPT_REPLIES = 10;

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
  const replied = (task: TaskRecord) => {
    const said = { ...(reply.message && withWords(task, reply.message)), launchSettings };
    if (!task.supervision?.resumeStatus) {
      const queued = transition(task, { type: 'reply', ...reply });
      if (shutdown && queued.request?.step === 'WORKING') throw shutdown;
      return { ...said, ...queued, ...enqueue(task, launchSettings) };
    }
    // It only waits for its keys. Once they are ours, the scheduler lets its step go on.
    requireAction(task, actionOfReply(reply), reply);
    const supervision = { ...task.supervision, fingerprints: launchSettings.fingerprints };
    const missing = missingKeys({ supervision }, runtime.env).join(', ');
    if (missing) throw new TriangleError('auth', `${jobId} needs ${missing}. Set it, and ask from that environment.`);
    return { ...said, supervision };
  };
  await submit(runtime, () => updateAs(store, 'task', jobId, replied));
  return asKind('task', await requireRecord(store, jobId));
}

function withWords(task: TaskRecord, text: string) {
  const asked = task.reason === 'question' && task.detail ? clip(task.detail, 1000) : undefined;
  const replies = [...(task.replies ?? []), { asked, text: clip(text, 4000) }].slice(-KEPT_REPLIES);
  return { replies, ...withNote(task, `Reply: ${clip(text, 1000)}`) };
}
