import type { Change, Round } from '../../ledger/attempt.ts';
import type { Attempt, TaskRecord } from '../../ledger/task.ts';
import { required } from '../base/errors.ts';

const KEPT_WARNINGS = 8;

/** What a task stands on while its attempts compete: no work yet, and nothing that can be changed. */
const UNDECIDED: Attempt = { number: 0, rounds: [{ handoffIds: [] }] };

type HasAttempts = Pick<TaskRecord, 'attempts' | 'chosen'>;

/** The attempt that the task stands on. */
export function attemptOf({ attempts, chosen = 1 }: HasAttempts): Attempt {
  return attempts[chosen - 1] ?? UNDECIDED;
}

/** The newest round. */
export function roundOf(task: HasAttempts): Round {
  const { rounds } = attemptOf(task);
  return rounds.at(-1) ?? rounds[0];
}

/** The round whose change would land. That is an earlier one while the newest has made no change of its own. */
export function resultOf(task: HasAttempts): Round {
  return attemptOf(task).rounds.findLast(({ change, evidence }) => change ?? evidence) ?? roundOf(task);
}

/** For a step that cannot be reached without a change. */
export function changeOf(task: HasAttempts): Change {
  return required(resultOf(task).change, 'change');
}

/** Counts from 1. */
export function roundNumber(task: HasAttempts, round = roundOf(task)): number {
  return attemptOf(task).rounds.indexOf(round) + 1;
}

/** The worker's newest word, unless that was about a change which has been replaced. */
export function workerSaidOf(task: HasAttempts): string | undefined {
  return roundOf(task).workerSaid ?? resultOf(task).workerSaid;
}

export function handoffIdsOf(task: HasAttempts): string[] {
  return attemptOf(task).rounds.flatMap(({ handoffIds }) => handoffIds);
}

export function withAttempt(task: TaskRecord, fields: Partial<Attempt>): TaskRecord {
  return withEachAttempt(task, (attempt) => attempt === attemptOf(task) && fields);
}

export function withEachAttempt(
  task: TaskRecord,
  fieldsOf: (attempt: Attempt) => Partial<Attempt> | false,
): TaskRecord {
  const [first, ...later] = task.attempts;
  const updated = (attempt: Attempt) => ({ ...attempt, ...fieldsOf(attempt) });
  return { ...task, attempts: [updated(first), ...later.map(updated)] };
}

export function withEachRound(task: TaskRecord, fieldsOf: (round: Round) => Partial<Round> | false): TaskRecord {
  const [first, ...later] = attemptOf(task).rounds;
  const updated = (round: Round) => ({ ...round, ...fieldsOf(round) });
  return withAttempt(task, { rounds: [updated(first), ...later.map(updated)] });
}

export function withRound(task: TaskRecord, fields: Partial<Round>): TaskRecord {
  return withEachRound(task, (round) => round === roundOf(task) && fields);
}

export function withResult(task: TaskRecord, fields: Partial<Round>): TaskRecord {
  return withEachRound(task, (round) => round === resultOf(task) && fields);
}

export function withNewRound(task: TaskRecord, message: Round['message']): TaskRecord {
  return withAttempt(task, { rounds: [...attemptOf(task).rounds, { message, handoffIds: [] }] });
}

/** New work, if there is any, in the newest round. What was found out about other work says nothing about it. */
export function withChange(task: TaskRecord, change: Change | undefined): TaskRecord {
  if (!change) return task;
  const unjudged = { change, evidence: undefined, modelImpact: undefined, review: undefined };
  return { ...withRound(task, unjudged), base: change.base, landing: undefined };
}

/** The same patch on a newer base. It has to be checked again, and its review stands. */
export function withRebased(task: TaskRecord, change: Change): TaskRecord {
  return { ...withResult(task, { change, evidence: undefined, modelImpact: undefined }), base: change.base };
}

export function withWarnings(task: TaskRecord, ...more: (string | undefined)[]): TaskRecord {
  const added = more.filter((warning) => warning !== undefined).filter((warning) => !task.warnings.includes(warning));
  return added.length > 0 ? { ...task, warnings: [...task.warnings, ...added].slice(-KEPT_WARNINGS) } : task;
}
