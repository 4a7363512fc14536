import type { AgentTurn } from '../../ledger/attempt.ts';
import type { Usage } from '../../ledger/common.ts';
import type { HandoffRecord } from '../../ledger/handoff.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { roundOf, withEachRound, withRound } from './rounds.ts';
import { netUsage } from './totals.ts';

/** The task with what each local turn of its attempt took and used. `handoffs` are the attempt's, oldest first. */
export function withTurns(task: TaskRecord, handoffs: HandoffRecord[]): TaskRecord {
  return withEachRound(task, ({ handoffIds, turns = [] }) => {
    const local = handoffs.filter(({ id }) => handoffIds.includes(id)).map((handoff) => turnOf(handoff, handoffs));
    return local.length > 0 && totalled([...turns.filter(({ handoffId }) => !handoffId), ...local]);
  });
}

/** The task with what a worker in the cloud has used since it was last told anything. */
export function withCloudTurn(task: TaskRecord, usage: Usage | undefined, endedAt: string): TaskRecord {
  return withRound(task, totalled([...(roundOf(task).turns ?? []), { role: 'worker', endedAt, usage }]));
}

function totalled(turns: AgentTurn[]) {
  return { turns, usage: netUsage(turns.map(({ usage }) => usage)) };
}

function turnOf(handoff: HandoffRecord, all: HandoffRecord[]): AgentTurn {
  const { startedAt, finishedAt, ending, sessionGone } = handoff.lastRun ?? {};
  const ms = Date.parse(finishedAt ?? '') - Date.parse(startedAt ?? '');
  return {
    handoffId: handoff.id,
    role: handoff.launch?.role,
    // An agent that lingers after its report is ended, which is no crash.
    ending: handoff.submittedResult ? 'finished' : sessionGone ? 'interrupted' : ending,
    endedAt: finishedAt ?? handoff.updatedAt ?? undefined,
    ms: ms >= 0 ? ms : undefined,
    usage: ownUsage(handoff, all),
  };
}

/** Some agents count from the start of their session. A later count then also covers a turn that ended without one. */
function ownUsage(handoff: HandoffRecord, all: HandoffRecord[]) {
  const { usage, usageIsCumulative, sessionGone } = handoff.lastRun ?? {};
  const session = handoff.lastRun?.sessionId ?? handoff.launch?.resumeSession;
  const countsIn = (handoffs: HandoffRecord[]) =>
    handoffs.flatMap(
      ({ lastRun: run }) => (session && run?.sessionId === session && run.usageIsCumulative && run.usage) || [],
    );
  const index = all.indexOf(handoff);
  if (usage) return usageIsCumulative ? netUsage([usage], countsIn(all.slice(0, index)).slice(-1)) : usage;
  const later = all.slice(index + 1);
  // A run that found its session gone did nothing, and the next one shows which figures this agent gives.
  const [covering] = sessionGone ? later.map(({ lastRun }) => lastRun?.usage) : countsIn(later);
  return covering && netUsage([covering], [covering]);
}
