import type * as z from 'zod';
import { awaitsReport } from '../../ledger/handoff.ts';
import { type LedgerRecord, notFound } from '../../ledger/store.ts';
import { awaitsDecision, isRunningStatus, type TaskRecord } from '../../ledger/task.ts';
import { recordView } from '../../ledger/view.ts';
import { PAGE_CHARS } from '../base/answer.ts';
import { TriangleError } from '../base/errors.ts';
import { exists } from '../base/files.ts';
import type { Caller } from '../base/tool.ts';
import { isHandoffSettled } from '../handoffs/follow.ts';
import { missingKeys } from '../scheduler/queue.ts';
import { catchUp } from '../scheduler/scheduler.ts';
import { waitUntil } from '../scheduler/wait-until.ts';
import type { Runtime } from '../system/runtime.ts';
import { currentCard } from '../tasks/card.ts';
import type { Neighbours } from '../tasks/land/neighbours.ts';
import { groupOf } from './groups.ts';
import type { waitInput } from './input.ts';
import { recordedRepoPath } from './list.ts';
import { SessionCards } from './session.ts';

const MAX_LISTED_IDS = 40;

type WaitArguments = z.output<z.ZodObject<typeof waitInput>>;

export interface JobState extends Neighbours {
  id: string;
  status: string;
  reason?: string | null;
  next: string;
  /** The task that a queued one is held up by. */
  blockedBy?: string;
}

/** Waits until any or all of the jobs need a decision or are over. With `paged`, cards shrink to fit one answer. */
export async function waitForJobs(
  runtime: Runtime,
  args: WaitArguments,
  caller: Partial<Caller>,
  { paged = true } = {},
) {
  const ids = await chooseJobs(runtime, args);
  const sessions = new SessionCards(runtime, args.timeoutSec, caller.signal);
  const look = async () => {
    const records = await runtime.store.getMany(ids);
    const unknown = ids.find((id) => !records.some((record) => record.id === id));
    if (unknown) throw notFound(unknown);
    const states = await Promise.all(records.map((record) => stateOf(runtime, record, sessions)));
    const isSettled = ({ settled }: { settled: boolean }) => settled;
    const done = states.length === 0 || (args.until === 'all' ? states.every(isSettled) : states.some(isSettled));
    const jobs: JobState[] = states.map(({ view }) => view);
    return { value: jobs, done, progress: jobs.map(({ id, status }) => `${id} is ${status}`).join(', ') };
  };
  const { value: jobs, timedOut } = await waitUntil(runtime, args.timeoutSec, caller, look, ids);
  const awaitingDecision = args.repoPath ? await othersAwaitingDecision(runtime, args.repoPath, ids) : undefined;
  return { ...(paged ? fitted(jobs) : { jobs }), timedOut, awaitingDecision };
}

/** Tasks that came to rest before this wait began, which a caller that loops over a repository would otherwise miss. */
async function othersAwaitingDecision({ store }: Runtime, path: string, waitedFor: string[]): Promise<string[]> {
  const tasks = await store.list({ kinds: ['task'], repoPath: await recordedRepoPath(path) });
  const waiting = tasks.filter((task) => groupOf(task) === 'needs_you');
  return waiting
    .map(({ id }) => id)
    .filter((id) => !waitedFor.includes(id))
    .slice(0, MAX_LISTED_IDS);
}

async function chooseJobs(runtime: Runtime, { jobIds, repoPath }: WaitArguments): Promise<string[]> {
  const { store } = runtime;
  if (jobIds && !repoPath) return [...new Set(jobIds)];
  if (jobIds || !repoPath) {
    throw new TriangleError(
      'invalid_arguments',
      ({ nameOf }) => `Give either ${nameOf('jobIds')} or ${nameOf('repoPath')}.`,
    );
  }
  await catchUp(runtime, []);
  const folder = await recordedRepoPath(repoPath);
  const there = new Set((await store.list({ repoPath: folder })).map(({ id }) => id));
  // A mistyped path must not read as "all done".
  if (there.size === 0 && !(await exists(folder))) {
    throw new TriangleError(
      'invalid_path',
      ({ nameOf }) => `There is no folder ${folder}, and no job names it. Check ${nameOf('repoPath')}.`,
    );
  }
  const isUnfinished = (record: LedgerRecord) =>
    record.kind === 'handoff'
      ? awaitsReport(record)
      : isRunningStatus(record.supervision?.resumeStatus ?? record.status);
  return (await store.running()).filter((record) => there.has(record.id) && isUnfinished(record)).map(({ id }) => id);
}

async function stateOf(runtime: Runtime, record: LedgerRecord, sessions: SessionCards) {
  if (record.kind === 'session') return sessions.stateOf(record);
  if (record.kind === 'handoff') {
    const settled = isHandoffSettled(runtime, record);
    const part = record.submittedResult ? 'report' : 'log';
    const next = settled ? `job_read with part "${part}" has the whole.` : 'Call job_wait.';
    return { settled, view: { ...recordView(record), next } };
  }
  const card = await currentCard(record, runtime);
  const blocker = await findBlocker(runtime, record);
  if (blocker) {
    const next = `It is held up by ${blocker.id}, which is ${blocker.status}. Land, answer or cancel that task first.`;
    return { settled: true, view: { ...card, blockedBy: blocker.id, next } };
  }
  return { settled: !isAtWork(runtime, record), view: card };
}

/** A task that waits for a key which we hold is about to go on. */
function isAtWork({ env }: Runtime, task: TaskRecord): boolean {
  return task.supervision?.resumeStatus ? missingKeys(task, env).length === 0 : isRunningStatus(task.status);
}

/** The task, however far up the chain, that has to be decided before this one can start. */
async function findBlocker(runtime: Runtime, task: TaskRecord): Promise<TaskRecord | undefined> {
  const awaited = new Set(task.status === 'QUEUED' ? task.supervision?.after : []);
  for (const id of awaited) {
    const other = await runtime.store.get(id);
    if (other?.kind !== 'task') continue;
    if (awaitsDecision(other.status) && !isAtWork(runtime, other)) return other;
    for (const earlier of other.supervision?.after ?? []) awaited.add(earlier);
  }
  return undefined;
}

/** Every job stays in the answer. With many, each is a line, and job_get has its card. */
function fitted(jobs: JobState[]): { jobs: JobState[]; truncated?: true } {
  const fits = (list: object[]) => JSON.stringify(list).length <= PAGE_CHARS;
  if (jobs.length === 1 || fits(jobs)) return { jobs };
  const brief = jobs.map(({ id, status, reason, blockedBy, next }) => ({ id, status, reason, blockedBy, next }));
  return { jobs: fits(brief) ? brief : brief.map((job) => ({ ...job, next: 'See job_get.' })), truncated: true };
}
