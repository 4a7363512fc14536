import type * as z from 'zod';
import { awaitsReport } from '../../ledger/handoff.ts';
import { type LedgerRecord, notFound, type Query } from '../../ledger/store.ts';
import { matcher, summarize } from '../../ledger/stored.ts';
import { DECISION_STATUSES, isRunningStatus } from '../../ledger/task.ts';
import { recordView } from '../../ledger/view.ts';
import { PAGE_CHARS } from '../base/answer.ts';
import { TriangleError } from '../base/errors.ts';
import type { Caller } from '../base/tool.ts';
import { isHandoffSettled } from '../handoffs/follow.ts';
import { catchUp } from '../scheduler/scheduler.ts';
import { waitUntil } from '../scheduler/wait-until.ts';
import type { Runtime } from '../system/runtime.ts';
import { currentCard } from '../tasks/card.ts';
import { digestOf, findBlocker, isAtWork } from './digest/digest.ts';
import { answerInLines, type JobState } from './digest/lines.ts';
import { groupOf } from './groups.ts';
import type { waitInput } from './input.ts';
import { knownPaths } from './repository.ts';
import { SessionCards } from './session.ts';

const MAX_LISTED_IDS = 40;
const MAX_CARDS = 5;
/** Longer than a runner takes to start again. */
const STRANDED_MS = 30_000;

type WaitArguments = z.output<z.ZodObject<typeof waitInput>>;

/** Waits until any or all of the jobs need a decision or are over. With `paged`, cards shrink to fit one answer. */
export async function waitForJobs(
  runtime: Runtime,
  args: WaitArguments,
  caller: Partial<Caller>,
  { paged = true } = {},
) {
  const ids = await chooseJobs(runtime, args);
  const sessions = new SessionCards(runtime, args.timeoutSec, caller.signal);
  let hopefulAt = Date.now();
  const look = async () => {
    const records = await runtime.store.getMany(ids);
    const unknown = ids.find((id) => !records.some((record) => record.id === id));
    if (unknown) throw notFound(unknown);
    const states = await Promise.all(records.map((record) => stateOf(runtime, record, sessions)));
    const isSettled = ({ settled }: { settled: boolean }) => settled;
    const done = states.length === 0 || (args.until === 'all' ? states.every(isSettled) : states.some(isSettled));
    const jobs: JobState[] = states.map(({ view }) => view);
    if (!jobs.every((job, at) => job.stranded || states[at]?.settled)) hopefulAt = Date.now();
    // A model is shown no progress, so it would hear of this only when its time is up.
    const isCutShort = paged && !done && Date.now() - hopefulAt >= STRANDED_MS;
    return { value: { jobs, records, done }, done: done || isCutShort, progress: progressOf(jobs) };
  };
  const { value } = await waitUntil(runtime, args.timeoutSec, caller, look, ids);
  const timedOut = !value.done;
  const awaitingDecision = args.repoPath ? await othersAwaitingDecision(runtime, args.repoPath, ids) : undefined;
  if (!paged || !needsLines(value.jobs)) return { jobs: value.jobs, timedOut, awaitingDecision };
  const tasks = value.records.filter((record) => record.kind === 'task');
  return answerInLines(value.jobs, await digestOf(runtime, tasks), { timedOut, awaitingDecision });
}

function progressOf(jobs: JobState[]): string {
  const lacks = new Set(jobs.flatMap(({ stranded, detail }) => (stranded && detail) || []));
  return [...lacks, jobs.map(({ id, status }) => `${id} is ${status}`).join(', ')].join(' ');
}

/** Tasks that came to rest before this wait began, which a caller that loops over a repository would otherwise miss. */
async function othersAwaitingDecision(runtime: Runtime, place: string, waitedFor: string[]): Promise<string[]> {
  const own = await ownJobsIn(runtime, place);
  const tasks = await runtime.store.list({ ...own, kinds: ['task'], statuses: DECISION_STATUSES });
  const waiting = tasks.filter((task) => groupOf(task) === 'needs_you');
  return waiting
    .map(({ id }) => id)
    .filter((id) => !waitedFor.includes(id))
    .slice(0, MAX_LISTED_IDS);
}

async function chooseJobs(runtime: Runtime, { jobIds, repoPath }: WaitArguments): Promise<string[]> {
  if (jobIds && !repoPath) return [...new Set(jobIds)];
  if (repoPath && !jobIds) return runningIn(runtime, repoPath);
  throw new TriangleError(
    'invalid_arguments',
    ({ nameOf }) => `Give either ${nameOf('jobIds')} or ${nameOf('repoPath')}.`,
  );
}

/** The ids of the jobs that a wait for a whole repository is for. */
export async function runningIn(runtime: Runtime, repoPath: string): Promise<string[]> {
  await catchUp(runtime, []);
  const isThere = matcher(await ownJobsIn(runtime, repoPath));
  const isUnfinished = (record: LedgerRecord) =>
    record.kind === 'handoff'
      ? awaitsReport(record)
      : isRunningStatus(record.supervision?.resumeStatus ?? record.status);
  return (await runtime.store.running())
    .filter((record) => isThere(summarize({ kind: record.kind, fields: record })) && isUnfinished(record))
    .map(({ id }) => id);
}

/** In a team, a repository stands for the member's own jobs there. */
async function ownJobsIn(runtime: Runtime, place: string): Promise<Query> {
  return { repoPath: await knownPaths(runtime, place), by: await runtime.team?.member() };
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
  return { settled: !isAtWork(runtime.env, record), view: card };
}

/** A few jobs keep their cards. With more, each is a line, and job_get has its card. */
function needsLines(jobs: JobState[]): boolean {
  return jobs.length > MAX_CARDS || (jobs.length > 1 && JSON.stringify(jobs).length > PAGE_CHARS);
}
