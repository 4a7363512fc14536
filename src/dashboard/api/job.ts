import { awaitsReport, type HandoffRecord } from '../../../ledger/handoff.ts';
import type { SessionRecord } from '../../../ledger/session.ts';
import { type LedgerRecord, requireAs } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { isRecord } from '../../base/validate.ts';
import { type ActionName, actionsOf } from '../../core/actions.ts';
import { adviceOf, leftSessionOf } from '../../core/advice.ts';
import { isAsking } from '../../core/retry.ts';
import { attemptOf, resultOf, roundNumber, roundOf, workerSaidOf } from '../../core/rounds.ts';
import { currentRecord } from '../../jobs/get.ts';
import { groupOf } from '../../jobs/groups.ts';
import { handoffsOf, piecesOf, reportingRun } from '../../jobs/parts.ts';
import { readRange } from '../../jobs/read.ts';
import { listedRepository } from '../../jobs/repository.ts';
import type { Runtime } from '../../system/runtime.ts';
import { currentCard } from '../../tasks/card.ts';
import { refusedStopOf } from '../../tasks/cloud/stop.ts';
import { PAGE_TERMS } from '../terms.ts';
import type { Context } from './context.ts';
import type { CloudSessions } from './sessions.ts';

export type TaskView = Awaited<ReturnType<typeof taskView>>;
export type HandoffView = ReturnType<typeof handoffView>;
export type SessionView = Awaited<ReturnType<typeof sessionView>>;
export type JobView = TaskView | HandoffView | SessionView;

export type RoundView = TaskView['changes'][number];

type Actions = Partial<Record<ActionName | 'undo', boolean>>;

export async function jobView({ runtime, sessions }: Context, id: string): Promise<{ job: JobView }> {
  const record = await currentRecord(runtime, id);
  if (record.kind === 'handoff') return { job: handoffView(runtime, record) };
  return { job: await (record.kind === 'task' ? taskView(runtime, record) : sessionView(runtime, sessions, record)) };
}

/** The card, with what it cuts short for a model's sake given whole. */
async function taskView(runtime: Runtime, task: TaskRecord) {
  const { next: _forOrchestrators, checks: _cut, ...card } = await currentCard(task, runtime);
  const { goal, acceptanceCriteria, origin } = task;
  const { change, evidence, review } = resultOf(task);
  const session = leftSessionOf(task);
  const actions: Actions = Object.fromEntries(actionsOf(task).map(({ name }) => [name, true]));
  const handoffs = await handoffsOf(runtime, task);
  const reported = reportingRun(task, handoffs);
  const advice = adviceOf(task) + (session ? ` To take up its work, run ${PAGE_TERMS.verifySession(session)}.` : '');
  actions.undo = task.status === 'LANDED' && !task.undoneBy;
  return {
    ...card,
    ...common(task),
    reason: card.reason,
    repoPath: card.repoPath,
    advice: card.stranded ? 'It waits for a runner.' : advice,
    detail: card.stranded ? card.detail : ((await wholeAsking(runtime, task, handoffs)) ?? task.detail),
    refusedStop: refusedStopOf(task),
    landingProblem: task.landing?.problem,
    goal,
    acceptanceCriteria,
    origin,
    tree: change?.tree,
    checks: evidence,
    review,
    workerSaid: workerSaidOf(task),
    workerSaidIn: roundNumber(task, roundOf(task).workerSaid ? roundOf(task) : resultOf(task)),
    report: reported && { round: reported.round, provider: reported.provider },
    changes: changesOf(task),
    choosable: actionsOf(task).flatMap(({ attempt }) => attempt ?? []),
    runs: handoffs.map(({ id, round, launch, provider, createdAt, submittedResult }) => {
      return { id, round, role: launch?.role, provider, createdAt, verdict: submittedResult?.verdict };
    }),
    actions,
  };
}

/** A long plan or question is cut short in the record, and whole in the report of whoever asked. */
async function wholeAsking(runtime: Runtime, task: TaskRecord, handoffs: HandoffRecord[]) {
  if (!isAsking(task) || !task.detail?.includes('…')) return undefined;
  const asker = handoffs.find(({ id }) => id === roundOf(task).handoffIds.at(-1)) ?? task;
  const pieces = await piecesOf(runtime, asker, 'report', new AbortController().signal);
  return (await readRange(runtime.artifacts, pieces, 0, Number.POSITIVE_INFINITY)).bytes.toString() || undefined;
}

/** Every round that made a change, with what was found out about that change and no other. */
function changesOf(task: TaskRecord) {
  return task.attempts.flatMap((attempt) =>
    attempt.rounds.flatMap(({ change, evidence, review }, roundIndex) => {
      if (!change) return [];
      const { tree, base, files, insertions, deletions } = change;
      const { outcome, detail, tests, risks = [] } = evidence ?? {};
      return {
        ...{ attempt: attempt.number, round: roundIndex + 1, isTaken: attempt === attemptOf(task) },
        ...{ tree, base, files, insertions, deletions, outcome, detail, tests, risks, review },
      };
    }),
  );
}

function handoffView(runtime: Runtime, handoff: HandoffRecord) {
  const { kind, taskId, round, launch, lastRun, submittedResult } = handoff;
  const actions: Actions = { cancel: !taskId && awaitsReport(handoff) };
  const run = { role: launch?.role, exitCode: lastRun?.exitCode, usage: lastRun?.usage };
  const repoPath = listedRepository(runtime, handoff.repoPath);
  return { ...common(handoff), repoPath, kind, taskId, round, ...run, result: submittedResult, actions };
}

async function sessionView({ store }: Runtime, sessions: CloudSessions, { id }: SessionRecord) {
  const { phase, text, asked, problem } = await sessions.ask(id);
  const session = await requireAs(store, 'session', id);
  const actions: Actions = {
    approve: phase === 'plan_approval',
    reply: phase !== undefined && phase !== 'failed',
    cancel: groupOf(session) !== 'finished' || phase === 'plan_approval',
  };
  const { kind, prompt, external } = session;
  return { ...common(session), kind, prompt, url: external?.url, phase, said: text, asked, problem, actions };
}

function common(record: LedgerRecord) {
  const { id, title, status, reason, detail, provider, repoPath, createdAt, updatedAt, timeline } = record;
  const facts = { id, title, status, reason, detail, provider, repoPath, createdAt, updatedAt, timeline };
  return { ...facts, group: groupOf(record), notes: record.notes.flatMap(noteOf) };
}

/** A ledger that was edited by hand may hold anything as a note. */
function noteOf(note: unknown): { at?: string; text: string }[] {
  if (typeof note === 'string') return [{ text: note }];
  if (!isRecord(note) || typeof note.text !== 'string') return [];
  return [{ at: typeof note.at === 'string' ? note.at : undefined, text: note.text }];
}
