import type { HandoffRecord } from '../../../ledger/handoff.ts';
import { isTrouble } from '../../../ledger/report.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { clip } from '../../base/text.ts';
import { workerBrief } from '../briefs.ts';
import { checkoutOf, replacing } from '../change.ts';
import { recorded, type Step, type TaskPatch, withWarning } from '../machine.ts';
import { afterWork } from './after-work.ts';
import { needsPerson, takeTurn } from './agent-turn.ts';
import { collectWork, leftOutWarning, nestedWorkWarning, openWorkFolder } from './work-folder.ts';

export const workLocally: Step = async (claim, before) => {
  const { task, handoff, ended, again } = await takeTurn(claim, before, {
    launch: {
      provider: recorded(before.worker, 'worker'),
      role: 'worker',
      folder: checkoutOf(claim.runtime.paths, before.id, 'work'),
      timeoutSec: before.timeoutSec,
      resumeSession: before.session?.id,
    },
    prepare: () => openWorkFolder(claim, before),
    brief: async () => workerBrief(before),
  });
  const { lastRun, submittedResult } = handoff;
  if (lastRun?.sessionGone && task.session) return { ...ended, session: undefined };
  const session = lastRun?.sessionId ? { id: lastRun.sessionId } : task.session;
  if (again) return { ...again, session };

  const { change, found, conflict } = await collectWork(claim, task);
  const said = submittedResult?.summary ?? lastRun?.finalMessage;
  const stopped: TaskPatch | undefined =
    stoppedShort(handoff) ??
    (conflict ? { status: 'NEEDS_REVIEW', reason: 'conflict', detail: conflict, message: undefined } : undefined);
  const collected = { ...task, ...found };
  const outcome = stopped
    ? { ...(change && replacing(change)), ...stopped }
    : afterWork(collected, change, handoff.detail ?? '');
  const after = { ...collected, change: change ?? task.change, warnings: outcome.warnings ?? collected.warnings };
  const doubt = submittedResult && isTrouble(submittedResult.status);
  const ownDoubt = doubt ? `In round ${task.round}, the worker itself reported ${submittedResult.status}.` : undefined;
  return {
    ...ended,
    ...found,
    session,
    workerSaid: said ? clip(said, 1000) : undefined,
    workFolder: task.workFolder && { ...task.workFolder, saved: true },
    ...outcome,
    ...withWarning(after, ownDoubt, await nestedWorkWarning(claim, after), await leftOutWarning(claim, after)),
  };
};

/** A worker need not report, and one whose tools were refused may have edited all the same: the diff decides. */
function stoppedShort(handoff: HandoffRecord): TaskPatch | undefined {
  const { submittedResult, lastRun, detail } = handoff;
  const nextStep: TaskRecord['nextStep'] = 'WORKING';
  if (submittedResult && /^needs.input$/i.test(submittedResult.status)) {
    return { status: 'NEEDS_INPUT', reason: 'question', detail: submittedResult.summary, nextStep };
  }
  if (handoff.status === 'TIMED_OUT' && !submittedResult) return { status: 'FAILED', reason: 'timed_out', detail };
  if (submittedResult || lastRun?.ending === 'finished' || lastRun?.ending === 'refused') return undefined;
  return needsPerson(handoff, nextStep) ?? { status: 'FAILED', reason: 'worker_failed', detail };
}
