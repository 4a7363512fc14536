import type { Usage } from '../../../ledger/common.ts';
import { awaitsReport, type HandoffLaunch, type HandoffRecord } from '../../../ledger/handoff.ts';
import { newId } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { recallCopiedSecrets } from '../../checks/running/work-folder.ts';
import { createHandoff } from '../../handoffs/create.ts';
import { closeHandoff } from '../../handoffs/driver.ts';
import { runHandoff } from '../../handoffs/run.ts';
import { takeInReport } from '../../scheduler/reports.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { waitUntil } from '../../scheduler/wait-until.ts';
import { together } from '../confinement.ts';
import { recorded, save, type TaskPatch } from '../machine.ts';

const MAX_INTERRUPTIONS = 3;

interface Turn {
  launch: HandoffLaunch;
  /** Gets the folder ready. Not called again once the handoff has been recorded. */
  prepare(): Promise<TaskPatch>;
  brief(): Promise<string>;
}

/**
 * One turn of a local agent. Each is a new handoff, so that a late report cannot finish a newer turn.
 * `ended` is what the step has to record along with its own outcome.
 */
export async function takeTurn(claim: Claim, before: TaskRecord, turn: Turn) {
  const { runtime } = claim;
  const { launch } = turn;
  const id = before.handoffId ?? newId('handoff');
  const task = before.handoffId
    ? before
    : await save(claim, { ...(await turn.prepare()), handoffId: id, handoffIds: [...before.handoffIds, id] });

  if (before.handoffId) await recallCopiedSecrets(task.repoPath, recorded(task.base, 'base'), task.suite);
  if (!before.handoffId || !(await runtime.store.get(id))) {
    const { id: taskId, repoPath, round } = task;
    const title = `${launch.role === 'worker' ? 'Work' : 'Review'}: ${task.title}`;
    const links = { taskId, sourceJobId: taskId, repoPath, round };
    const fields = { id, title, provider: launch.provider.name, status: 'QUEUED', attempt: 1, launch, ...links };
    await createHandoff(runtime, fields, await turn.brief());
  }
  const handoff = await awaitHandover(claim, await runHandoff(claim, id), launch);
  const ended: TaskPatch = {
    handoffId: undefined,
    interruptions: undefined,
    usage: await totalUsage(claim, task),
    confinement: together(task.confinement, handoff.lastRun?.confinement),
  };

  const interruptions = (task.interruptions ?? 0) + 1;
  const wasCutShort = handoff.lastRun?.ending === 'interrupted' && !handoff.submittedResult;
  const again = wasCutShort && interruptions <= MAX_INTERRUPTIONS ? { ...ended, interruptions } : undefined;
  return { task, handoff, ended, again };
}

/** A sign-in or a quota stops the step until a person has seen to it. */
export function needsPerson(handoff: HandoffRecord, nextStep: TaskRecord['nextStep']): TaskPatch | undefined {
  const reason = handoff.lastRun?.ending;
  if (handoff.submittedResult || (reason !== 'auth' && reason !== 'quota')) return undefined;
  return { status: 'NEEDS_INPUT', reason, detail: handoff.detail, nextStep };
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

async function totalUsage({ runtime }: Claim, task: TaskRecord): Promise<Usage | undefined> {
  const usages = new Map<string, Usage>();
  for (const record of await runtime.store.getMany(task.handoffIds)) {
    const run = record.kind === 'handoff' ? record.lastRun : undefined;
    if (run?.usage) usages.set((run.usageIsCumulative && run.sessionId) || record.id, run.usage);
  }
  const sum = (key: keyof Usage) => {
    const figures = [...usages.values()].flatMap((usage) => usage[key] ?? []);
    return figures.length > 0 ? figures.reduce((a, b) => a + b) : undefined;
  };
  if (usages.size === 0) return undefined;
  return { inputTokens: sum('inputTokens'), outputTokens: sum('outputTokens'), costUsd: sum('costUsd') };
}
