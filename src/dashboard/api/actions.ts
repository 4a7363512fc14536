import { asKind, type LedgerRecord, requireRecord } from '../../../ledger/store.ts';
import { TriangleError } from '../../base/errors.ts';
import type { Arguments } from '../../base/tool.ts';
import { cancelJob } from '../../jobs/cancel.ts';
import type { Runtime } from '../../system/runtime.ts';
import type { landInput, replyInput } from '../../tasks/input.ts';
import { landTask } from '../../tasks/land.ts';
import { replyToTask } from '../../tasks/reply.ts';
import type { SessionPoller } from './sessions.ts';

const CANCEL_TIMEOUT_MS = 120_000;

export async function reply(runtime: Runtime, sessions: SessionPoller, args: Arguments<typeof replyInput>) {
  const record = await requireRecord(runtime.store, args.jobId);
  return outcome(
    await (record.kind === 'session' && !args.recheck ? sessions.reply(record, args) : replyToTask(runtime, args)),
  );
}

/** Starts the landing and does not wait for it. `tree` is the change that the person was looking at. */
export async function land(runtime: Runtime, { tree, ...args }: Arguments<typeof landInput> & { tree?: string }) {
  const task = asKind('task', await requireRecord(runtime.store, args.jobId));
  if (tree !== undefined && tree !== task.change?.tree) {
    throw new TriangleError('stale', `The change of ${task.id} is no longer the one that you saw. Look at it again.`);
  }
  return outcome(await landTask(runtime, args, 0));
}

/** Closing the page does not take a cancel back. */
export async function cancel(runtime: Runtime, id: string) {
  return outcome(await cancelJob(runtime, id, AbortSignal.timeout(CANCEL_TIMEOUT_MS)));
}

function outcome({ id, status, reason }: LedgerRecord) {
  return { id, status, reason };
}
