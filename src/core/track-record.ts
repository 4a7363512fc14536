import type { Round } from '../../ledger/attempt.ts';
import type { Attempt, TaskRecord } from '../../ledger/task.ts';
import { groupBy } from '../base/collections.ts';
import { required } from '../base/errors.ts';
import { type Spending, tokensOf } from '../base/spending.ts';
import { sum } from '../base/sum.ts';
import { isDelivered } from './landing.ts';
import { attemptOf } from './rounds.ts';
import { jointSpending, spendingBy, turnsOf } from './spending.ts';

/** The risks that a worker brings about. The others are the branch's or the verifier's. */
const OWN_RISKS = ['checks_weakened', 'secret_in_patch', 'flaky'];
const OWN_FAILURES = ['worker_failed', 'timed_out', 'no_changes'];

/** How one worker did in one attempt. */
export interface Showing {
  worker: string;
  repoPath: string;
  /** Absent until its work has been judged. A limit, a lost sign-in or a cancel judges nothing. */
  result?: 'first_time' | 'repaired' | 'failed';
  isLanded?: boolean;
  /** The task that was started to revert it. */
  undoneBy?: string;
  /** That one has landed. */
  isUndone?: boolean;
  rounds?: number;
  /** Of the worker's own turns, as is `spending`: neither holds the queue, the checks or the review. */
  ms?: number;
  spending?: Spending;
}

export type TrackRecord = ReturnType<typeof trackRecordOf>;

/** One for each worker in each repository, sorted by repository and then by worker. */
export function trackRecordsOf(all: readonly Showing[]): TrackRecord[] {
  const groups = groupBy(all, ({ repoPath, worker }) => `${repoPath}\0${worker}`);
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, showings]) => trackRecordOf(showings));
}

/** Every attempt at a delegated goal, in the order of `tasks`. */
export function showingsOf(tasks: readonly TaskRecord[]): Showing[] {
  // A contender's attempt is on its task too.
  const delegated = tasks.filter(({ origin, taskId }) => origin === 'delegate' && !taskId);
  return withUndos(
    delegated.flatMap((task) => task.attempts.flatMap((attempt) => showingOf(task, attempt) ?? [])),
    tasks,
  );
}

/** Marks those whose undo is among `tasks`, and has landed. */
export function withUndos(showings: Showing[], tasks: readonly { id: string; status: string }[]): Showing[] {
  const landed = new Set(tasks.filter(({ status }) => status === 'LANDED').map(({ id }) => id));
  return showings.map((showing) => (landed.has(showing.undoneBy ?? '') ? { ...showing, isUndone: true } : showing));
}

function showingOf(task: TaskRecord, attempt: Attempt): Showing | undefined {
  const worker = attempt.worker?.name;
  if (!worker) return undefined;
  const isChosen = attempt === attemptOf(task);
  const isLanded = isChosen && isDelivered(task);
  const turns = turnsOf(task, attempt).filter(({ role }) => role !== 'verifier');
  const isTimed = turns.length > 0 && turns.every(({ ms }) => ms !== undefined);
  return {
    worker,
    repoPath: task.repoPath,
    // What only a person could make land did not pass as the worker left it.
    result: judgementOf(task, attempt) ?? (isLanded ? 'failed' : undefined),
    isLanded,
    undoneBy: isLanded ? task.undoneBy : undefined,
    rounds: attempt.rounds.filter(({ isByHand }) => !isByHand).length,
    ms: isTimed ? sum(turns.map(({ ms = 0 }) => ms)) : task.attempts.length === 1 ? msAtWork(task) : undefined,
    spending: jointSpending(turns.map(({ role, usage }) => spendingBy(worker, role && usage))),
  };
}

function judgementOf(task: TaskRecord, attempt: Attempt): Showing['result'] {
  const { rounds, session, standing } = attempt;
  const verdicts = rounds.flatMap((round) => (round.isByHand ? [] : verdictsOn(round)));
  // Only the task tells how a worker in the cloud ended.
  const hasNoEnding =
    session && !rounds.some(({ turns }) => turns?.some(({ role, ending }) => role === 'worker' && ending));
  if (hasNoEnding && OWN_FAILURES.includes((standing ?? task).reason ?? '')) verdicts.push(false);
  if (verdicts.length === 0) return undefined;
  // Release 0.1.0 kept only the last round, and the count of repairs that led to it.
  const wasRepaired = verdicts.length === 1 && rounds.length > 1 && !standing && task.request.repairs > 0;
  if (verdicts[0] && !wasRepaired) return 'first_time';
  return verdicts.includes(true) ? 'repaired' : 'failed';
}

/** Whether the work was good, each time that the round has shown it. */
function verdictsOn({ turns = [], change, evidence, review, asked }: Round): boolean[] {
  const endings = turns.filter(({ role }) => role === 'worker').map(({ ending }) => ending);
  const crashes = endings.filter((ending) => ending === 'failed' || ending === 'timed_out').map(() => false);
  if (evidence?.outcome === 'passed') {
    return [...crashes, review?.verdict !== 'fail' && !evidence.risks.some(({ kind }) => OWN_RISKS.includes(kind))];
  }
  const isBranchAtFault = evidence?.baseAlreadyFailing && evidence.tests?.by !== 'test';
  const hasFailed = evidence?.outcome === 'checks_failed' && !isBranchAtFault;
  const didNothing = endings.at(-1) === 'finished' && !change?.files && !asked;
  return hasFailed || didNothing ? [...crashes, false] : crashes;
}

function msAtWork({ timeline }: TaskRecord): number | undefined {
  const spans = timeline.map(({ status, at }, index) =>
    status === 'WORKING' ? Date.parse(timeline[index + 1]?.at ?? at) - Date.parse(at) : 0,
  );
  return sum(spans) || undefined;
}

function trackRecordOf(showings: Showing[]) {
  const { worker, repoPath } = required(showings[0], 'showing');
  const judged = showings.filter(({ result }) => result);
  const landed = judged.filter(({ isLanded }) => isLanded);
  /** Over the `of` judged attempts for which the figure is known. It has no `mean` when there are none. */
  const mean = (figureOf: (showing: Showing) => number | undefined) => {
    const known = judged.flatMap((showing) => figureOf(showing) ?? []);
    const rounded = known.length > 0 ? Number((sum(known) / known.length).toFixed(6)) : undefined;
    return { mean: rounded, of: known.length, unknown: judged.length - known.length };
  };
  return {
    worker,
    repoPath,
    attempts: showings.length,
    passedFirstTime: { count: judged.filter(({ result }) => result === 'first_time').length, of: judged.length },
    /** On its branch, or as a pull request. */
    landed: { count: landed.length, of: judged.length },
    undone: { count: landed.filter(({ isUndone }) => isUndone).length, of: landed.length },
    rounds: mean(({ rounds }) => rounds),
    seconds: mean(({ ms }) => ms && ms / 1000),
    tokens: mean(({ spending }) => (spending?.tokensUnknownFor ? undefined : tokensOf(spending))),
    costUsd: mean(({ spending }) => (spending?.costUnknownFor ? undefined : spending?.costUsd)),
    /** By all of its attempts, judged or not. */
    spent: jointSpending(showings.map(({ spending }) => spending)),
  };
}
