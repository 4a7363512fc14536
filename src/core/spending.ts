import type { AgentTurn, Round } from '../../ledger/attempt.ts';
import type { Usage } from '../../ledger/common.ts';
import { type Attempt, isRunningStatus, type TaskRecord } from '../../ledger/task.ts';
import { type Spending, tokensOf } from '../base/spending.ts';
import { netUsage } from './totals.ts';

/** Of all attempts, reviews included. */
export function spendingOf(task: TaskRecord, isCounted?: (turn: AgentTurn) => boolean): Spending | undefined {
  return jointSpending(task.attempts.map((attempt) => spendingOfAttempt(task, attempt, isCounted)));
}

/** A turn with no time of its own counts for when the task last moved. */
export function endedSince({ timeline }: TaskRecord, since: number) {
  return ({ endedAt = timeline.at(-1)?.at ?? '' }: AgentTurn) => Date.parse(endedAt) >= since;
}

/** A turn that was cut short says nothing of what its agent reports. */
export function isWhole({ ending = 'finished' }: AgentTurn): boolean {
  return ending === 'finished';
}

export function spendingOfAttempt(task: TaskRecord, attempt: Attempt, isCounted = (_turn: AgentTurn) => true) {
  const agentIn = (role: AgentTurn['role']) => (role !== 'verifier' && attempt.worker) || task.verifier;
  const turns = turnsOf(task, attempt).filter(isCounted);
  return jointSpending(turns.map(({ role, usage }) => spendingBy(agentIn(role)?.name ?? task.provider, usage)));
}

/** What one turn of an agent adds to the bill. */
export function spendingBy(agent: string, usage: Usage | undefined): Spending {
  return {
    ...usage,
    tokensUnknownFor: tokensOf(usage) === undefined ? [agent] : undefined,
    costUnknownFor: usage?.costUsd === undefined ? [agent] : undefined,
  };
}

export function jointSpending(parts: (Spending | undefined)[]): Spending | undefined {
  const named = (key: 'tokensUnknownFor' | 'costUnknownFor') => {
    const names = [...new Set(parts.flatMap((part) => part?.[key] ?? []))];
    return names.length > 0 && { [key]: names };
  };
  const sum = netUsage(parts);
  return sum && { ...sum, ...named('tokensUnknownFor'), ...named('costUnknownFor') };
}

/** Every turn that has ended, also where nothing was recorded of it: those must not pass for free. */
export function turnsOf(task: TaskRecord, { rounds, worker, session }: Attempt): AgentTurn[] {
  const turns = rounds.flatMap((round) => turnsOfRound(task, round));
  const hasUnrecordedTurn = worker && session && turns.every(({ role }) => role === 'verifier');
  return hasUnrecordedTurn ? [{ role: 'worker' }, ...turns] : turns;
}

function turnsOfRound(task: TaskRecord, { turns, usage, handoffIds, evidence }: Round): AgentTurn[] {
  // Release 0.1.0 kept one sum, of which the worker's share is known only where nobody reviewed.
  if (usage && !turns) return [{ role: task.verifier ? undefined : 'worker', usage }];
  const wasCutOff =
    handoffIds.some((id) => !turns?.some(({ handoffId }) => handoffId === id)) && !isRunningStatus(task.status);
  const cutOff: AgentTurn = { role: turns && evidence && task.verifier ? 'verifier' : 'worker', ending: 'interrupted' };
  return [...(turns ?? []), ...(wasCutOff ? [cutOff] : [])];
}
