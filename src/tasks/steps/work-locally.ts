import type { HandoffRecord } from '../../../ledger/handoff.ts';
import { isTrouble } from '../../../ledger/report.ts';
import { required } from '../../base/errors.ts';
import { keyOf } from '../../core/attempts.ts';
import type { TaskEvent } from '../../core/events.ts';
import { attemptOf, roundNumber, withAttempt, withRound, withWarnings } from '../../core/rounds.ts';
import { workerBrief } from '../briefs.ts';
import { workFolderOf } from '../change.ts';
import { withWorkersWord } from '../land/message/proposal.ts';
import { held, type TaskStep } from '../step.ts';
import { needsPerson, takeTurn } from './agent-turn.ts';
import { collectWork, leftOutWarning, nestedWorkWarning, openWorkFolder } from './work-folder.ts';

export const workLocally: TaskStep = async (claim, before) => {
  const { worker, session } = attemptOf(before);
  const turn = await takeTurn(claim, before, {
    launch: {
      provider: required(worker, 'worker'),
      role: 'worker',
      folder: workFolderOf(claim.runtime.paths, before),
      stateKey: keyOf(before),
      timeoutSec: before.timeoutSec,
      resumeSession: session?.id,
    },
    prepare: () => openWorkFolder(claim, before),
    brief: () => workerBrief(before),
  });
  const { handoff } = turn;
  const { lastRun, submittedResult: report } = handoff;
  if (lastRun?.sessionGone && session) return { task: withAttempt(turn.task, { session: undefined }) };
  const resumable = withAttempt(turn.task, { session: lastRun?.sessionId ? { id: lastRun.sessionId } : session });
  if (turn.isToRepeat) return { task: resumable };

  const { task: collected, hasChanged, conflict } = await collectWork(claim, resumable);
  const doubt = report && isTrouble(report.status) ? report.status : undefined;
  const task = withWarnings(
    withWorkersWord(collected, report?.summary, lastRun?.finalMessage ?? undefined),
    doubt && `In round ${roundNumber(collected)}, the worker itself reported ${doubt}.`,
    await nestedWorkWarning(claim, collected),
    await leftOutWarning(claim, collected),
  );
  const stop = stoppedShort(handoff);
  if (stop) return { task, event: stop };
  if (conflict) return held(withRound(task, { message: undefined }), 'conflict', conflict);
  return { task, event: { type: 'worked', hasChanged, whyIdle: handoff.detail ?? undefined } };
};

/** A worker need not report, and one whose tools were refused may have edited all the same: the diff decides. */
function stoppedShort(handoff: HandoffRecord): TaskEvent | undefined {
  const { submittedResult: report, lastRun } = handoff;
  const detail = handoff.detail ?? undefined;
  if (report && /^needs.input$/i.test(report.status))
    return { type: 'asked', reason: 'question', detail: report.summary };
  if (handoff.status === 'TIMED_OUT' && !report) return { type: 'failed', reason: 'timed_out', detail };
  if (report || lastRun?.ending === 'finished' || lastRun?.ending === 'refused') return undefined;
  return needsPerson(handoff) ?? { type: 'failed', reason: 'worker_failed', detail };
}
