import { awaitsReport, type HandoffLaunch, type HandoffRecord } from '../../../ledger/handoff.ts';
import { newId } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { required } from '../../base/errors.ts';
import { recallCopiedSecrets } from '../../checks/running/work-folder.ts';
import type { TaskEvent } from '../../core/events.ts';
import { handoffIdsOf, roundNumber, roundOf, withRound } from '../../core/rounds.ts';
import { jointConfinement } from '../../core/totals.ts';
import { withTurns } from '../../core/turns.ts';
import { createHandoff } from '../../handoffs/create.ts';
import { closeHandoff } from '../../handoffs/driver.ts';
import { runHandoff } from '../../handoffs/run.ts';
import { takeInReport } from '../../scheduler/reports.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { waitUntil } from '../../scheduler/wait-until.ts';
import { save } from '../step.ts';

const MAX_INTERRUPTIONS = 3;

interface Turn {
  launch: HandoffLaunch;
  /** Gets the folder ready. Not called again once the handoff has been recorded. */
  prepare(): Promise<TaskRecord>;
  brief(): Promise<string>;
}

/**
 * One turn of a local agent. Each is a new handoff, so that a late report cannot finish a newer turn. The task comes
 * back with the turn ended and its cost counted. `isToRepeat` says that the agent was killed, and gets another turn.
 */
export async function takeTurn(claim: Claim, before: TaskRecord, { launch, prepare, brief }: Turn) {
  const { runtime } = claim;
  const begun = before.turn?.handoffId;
  const id = begun ?? newId('handoff');
  const task = begun ? before : await save(claim, withHandoff(await prepare(), id));

  if (begun) await recallCopiedSecrets(task.repoPath, required(task.base, 'base'), task.suite);
  if (!begun || !(await runtime.store.get(id))) {
    const title = `${launch.role === 'worker' ? 'Work' : 'Review'}: ${task.title}`;
    const links = {
      taskId: task.id,
      sourceJobId: task.taskId ?? task.id,
      repoPath: task.repoPath,
      round: roundNumber(task),
    };
    const fields = { id, title, provider: launch.provider.name, status: 'QUEUED', attempt: 1, launch, ...links };
    await createHandoff(runtime, fields, await brief());
  }
  const handoff = await awaitHandover(claim, await runHandoff(claim, id, launch), launch);
  const handoffs = (await runtime.store.getMany(handoffIdsOf(task))).filter((record) => record.kind === 'handoff');
  const counted = withRound(withTurns(task, handoffs), {
    confinement: jointConfinement(roundOf(task).confinement, handoff.lastRun?.confinement),
  });

  const interruptions = (task.turn?.interruptions ?? 0) + 1;
  const wasCutShort = handoff.lastRun?.ending === 'interrupted' && !handoff.submittedResult;
  const isToRepeat = wasCutShort && interruptions <= MAX_INTERRUPTIONS;
  return { task: { ...counted, turn: isToRepeat ? { interruptions } : undefined }, handoff, isToRepeat };
}

/** A sign-in or a quota stops the step. `transition` decides whether a person has to see to it. */
export function needsPerson({ lastRun, submittedResult, detail }: HandoffRecord): TaskEvent | undefined {
  const reason = lastRun?.ending;
  if (submittedResult || (reason !== 'auth' && reason !== 'quota')) return undefined;
  return { type: 'asked', reason, detail: detail ?? undefined, limit: lastRun?.limit };
}

function withHandoff(task: TaskRecord, handoffId: string): TaskRecord {
  const handoffIds = [...roundOf(task).handoffIds, handoffId];
  return { ...withRound(task, { handoffIds }), turn: { ...task.turn, handoffId } };
}

/** A launcher has only opened an editor. The task keeps its deadline all the same. */
async function awaitHandover(claim: Claim, handoff: HandoffRecord, { timeoutSec }: HandoffLaunch) {
  if (!awaitsReport(handoff)) return handoff;
  const usedSec = (Date.now() - Date.parse(handoff.lastRun?.startedAt ?? '')) / 1000 || 0;
  await waitUntil(claim.runtime, timeoutSec - usedSec, { signal: claim.signal }, async () => ({
    value: undefined,
    done: !awaitsReport(await takeInReport(claim.runtime, handoff.id)),
  }));
  await closeHandoff(claim, handoff.id, { status: 'TIMED_OUT', detail: `No report came within ${timeoutSec} s.` });
  return takeInReport(claim.runtime, handoff.id);
}
