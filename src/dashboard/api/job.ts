import { awaitsReport, type HandoffRecord } from '../../../ledger/handoff.ts';
import type { SessionRecord } from '../../../ledger/session.ts';
import { asKind, type LedgerRecord, requireRecord } from '../../../ledger/store.ts';
import { awaitsDecision, isCheckOnly, isOver, type TaskRecord } from '../../../ledger/task.ts';
import { isRecord } from '../../base/validate.ts';
import { currentCard } from '../../jobs/card.ts';
import { currentRecord } from '../../jobs/get.ts';
import { groupOf } from '../../jobs/groups.ts';
import { inPageWords } from '../../jobs/wording.ts';
import type { Runtime } from '../../system/runtime.ts';
import { hasPassed } from '../../tasks/standing.ts';
import type { SessionPoller } from './sessions.ts';

export type TaskView = Awaited<ReturnType<typeof taskView>>;
export type HandoffView = ReturnType<typeof handoffView>;
export type SessionView = Awaited<ReturnType<typeof sessionView>>;
export type JobView = TaskView | HandoffView | SessionView;

/** What is worth offering now. The core still decides when it is asked. */
interface Actions {
  approve?: boolean;
  /** Send words to the worker. */
  reply?: boolean;
  /** Go on without any. */
  retry?: boolean;
  /** Check the change again on the branch's tip, with no agent. */
  recheck?: boolean;
  land?: boolean;
  cancel?: boolean;
}

export async function jobView(runtime: Runtime, sessions: SessionPoller, id: string): Promise<{ job: JobView }> {
  const record = await currentRecord(runtime, id);
  if (record.kind === 'handoff') return { job: handoffView(record) };
  return { job: await (record.kind === 'task' ? taskView(runtime, record) : sessionView(runtime, sessions, record)) };
}

/** The card, with what it cuts short for a model's sake given whole. */
async function taskView({ store, paths }: Runtime, task: TaskRecord) {
  const { next: _forOrchestrators, checks: _cut, ...card } = await currentCard(task, paths);
  const { goal, acceptanceCriteria, origin, evidence, review, workerSaid } = task;
  const handoffs = (await store.getMany(task.handoffIds)).filter((record) => record.kind === 'handoff');
  return {
    ...card,
    ...common(task),
    reason: card.reason,
    landingProblem: task.landing?.problem && inPageWords(task.landing.problem),
    goal,
    acceptanceCriteria,
    origin,
    tree: task.change?.tree,
    checks: evidence,
    review,
    workerSaid,
    runs: handoffs.map(({ id, round, launch, provider, createdAt, submittedResult }) => {
      return { id, round, role: launch?.role, provider, createdAt, verdict: submittedResult?.verdict };
    }),
    actions: taskActions(task),
  };
}

function taskActions(task: TaskRecord): Actions {
  const { status, reason, worker, origin, branch, change } = task;
  if (!awaitsDecision(status)) return { cancel: !isOver(status) };
  if (task.supervision?.resumeStatus) return { retry: true, cancel: true };
  // Checks that are committed after a snapshot was taken are no part of it.
  const isInVain = origin === 'working_tree' && reason === 'no_checks';
  const needsWords = status === 'VERIFIED' || reason === 'plan_approval' || reason === 'question';
  const needsNoWorker = ['no_verdict', 'could_not_check', 'no_checks', 'checks_failed'].includes(reason ?? '');
  return {
    approve: reason === 'plan_approval',
    reply: worker !== undefined,
    retry:
      !needsWords &&
      reason !== 'base_failing' &&
      (worker !== undefined || (needsNoWorker && !isInVain) || status === 'NEEDS_INPUT'),
    recheck: status === 'NEEDS_REVIEW' && Boolean(change?.files) && !isInVain,
    land: hasPassed(task) && !isCheckOnly(task) && Boolean(branch && change?.files),
    cancel: groupOf(task) !== 'finished',
  };
}

function handoffView(handoff: HandoffRecord) {
  const { kind, taskId, round, launch, lastRun, submittedResult } = handoff;
  const actions: Actions = { cancel: !taskId && awaitsReport(handoff) };
  const run = { role: launch?.role, exitCode: lastRun?.exitCode, usage: lastRun?.usage };
  return { ...common(handoff), kind, taskId, round, ...run, result: submittedResult, actions };
}

async function sessionView({ store }: Runtime, sessions: SessionPoller, { id }: SessionRecord) {
  const { phase, text, problem } = await sessions.ask(id);
  const session = asKind('session', await requireRecord(store, id));
  const actions: Actions = {
    approve: phase === 'plan_approval',
    reply: phase !== undefined && phase !== 'failed',
    cancel: groupOf(session) !== 'finished' || phase === 'plan_approval',
  };
  const { kind, prompt, external } = session;
  return { ...common(session), kind, prompt, url: external?.url, phase, said: text, problem, actions };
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
