import { type LedgerRecord, requireRecord } from '../../../ledger/store.ts';
import type { Arguments } from '../../base/tool.ts';
import { cancelJob } from '../../jobs/cancel.ts';
import type { Runtime } from '../../system/runtime.ts';
import { refusedStopOf } from '../../tasks/cloud/stop.ts';
import type { landOneInput, replyInput } from '../../tasks/input.ts';
import { landTask } from '../../tasks/land/request.ts';
import { replyToTask } from '../../tasks/reply.ts';
import { undoTask } from '../../tasks/undo.ts';
import type { Context } from './context.ts';

const CANCEL_TIMEOUT_MS = 120_000;

export async function reply({ runtime, sessions }: Context, args: Arguments<typeof replyInput>) {
  const record = await requireRecord(runtime.store, args.jobId);
  const isToSession = record.kind === 'session' && !args.recheck;
  return outcome(await (isToSession ? sessions.reply(record, args) : replyToTask(runtime, args)));
}

/** Starts the landing and does not wait for it. */
export async function land(runtime: Runtime, args: Arguments<typeof landOneInput>) {
  return outcome(await landTask(runtime, args, 0));
}

/** Closing the page does not take a cancel back. */
export async function cancel(runtime: Runtime, id: string) {
  const job = await cancelJob(runtime, id, AbortSignal.timeout(CANCEL_TIMEOUT_MS));
  return { ...outcome(job), warning: job.kind === 'task' ? refusedStopOf(job) : undefined };
}

/** Answers with the task that reverts it. */
export async function undo(runtime: Runtime, id: string) {
  return outcome(await undoTask(runtime, id));
}

function outcome({ id, status, reason }: LedgerRecord) {
  return { id, status, reason };
}
