import { basename, dirname } from 'node:path';
import { type Artifact, type Artifacts, logOf, patchOf } from '../../ledger/artifacts.ts';
import type { HandoffRecord } from '../../ledger/handoff.ts';
import { resultView } from '../../ledger/mailbox.ts';
import type { SessionRecord } from '../../ledger/session.ts';
import { asKind, type LedgerRecord } from '../../ledger/store.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { fileName } from '../base/home.ts';
import { attemptNumbered, isContested, keyOf, viewOf } from '../core/attempts.ts';
import { isAsking } from '../core/retry.ts';
import { attemptOf, handoffIdsOf, resultOf, workerSaidOf } from '../core/rounds.ts';
import { handoffFiles } from '../handoffs/agent-run.ts';
import { followSession } from '../providers/cloud-poller.ts';
import { CLOUD_KINDS } from '../providers/registry.ts';
import type { Runtime } from '../system/runtime.ts';
import { evidenceText } from '../tasks/briefs.ts';
import { askedOf, writerOf } from '../tasks/cloud/log.ts';
import { recallSecrets } from '../tasks/patch-secrets.ts';
import { saveSessionPatch, sessionPatchOf } from './session.ts';

export type Part = 'patch' | 'log' | 'checks' | 'report';

/** A part of a job reads as these, one after another. An artifact that is missing is empty. */
export type Piece = { text: string } | Artifact;

export function piecesOf(runtime: Runtime, job: LedgerRecord, part: Part, signal: AbortSignal, attempt?: number) {
  const record = onAttempt(job, attempt);
  if (record.kind === 'handoff') return handoffPieces(runtime, record, part);
  if (record.kind === 'session') return sessionPieces(runtime, record, part, signal);
  return part === 'log' ? taskLog(runtime, record, attempt !== undefined) : taskPieces(runtime, record, part);
}

/** The job as it reads on one of its attempts. Only a task has any. */
export function onAttempt(job: LedgerRecord, attempt: number | undefined): LedgerRecord {
  if (attempt === undefined) return job;
  const task = asKind('task', job);
  return viewOf(task, attemptNumbered(task, attempt));
}

/** The log of a command of the checks. A contender may have run it, so its folder is not always the task's own. */
export function commandLog({ logPath }: { logPath: string }): Artifact {
  return { kind: 'logs', key: `${basename(dirname(logPath))}/${basename(logPath)}` };
}

async function taskPieces(runtime: Runtime, task: TaskRecord, part: Part): Promise<Piece[]> {
  const { change, evidence, review } = resultOf(task);
  await recallSecrets(runtime.artifacts, keyOf(task), change?.secretPlaces);
  if (part === 'patch') return change ? [patchOf(keyOf(task))] : [];
  if (part === 'checks') {
    if (!evidence) return [];
    const logs = evidence.commands.flatMap((run) => [{ text: `\n$ ${run.command}\n` }, commandLog(run)]);
    return [{ text: `${evidenceText(evidence).replace(/^ {4}/gm, '')}\n` }, ...logs];
  }
  if (isAsking(task) && CLOUD_KINDS.includes(attemptOf(task).worker?.kind ?? '')) {
    const asked = askedOf(task);
    return (await runtime.artifacts.measure(asked)).bytes > 0 ? [asked] : [{ text: task.detail ?? '' }];
  }
  const reported = reportingRun(task, await handoffsOf(runtime, task));
  const said = review?.summary ?? workerSaidOf(task);
  return reported?.submittedResult ? handoffPieces(runtime, reported, part) : said ? [{ text: said }] : [];
}

/** Contenders print at the same time, so only one of them is in a log. Workers that took turns are all in it. */
async function taskLog(runtime: Runtime, task: TaskRecord, isOneAttempt: boolean): Promise<Piece[]> {
  const { number, jobId } = attemptOf(task);
  const note = jobId || isContested(task) ? 'Each attempt has a log of its own, under its number.\n' : '';
  const runs = new Map<string, { handoff: HandoffRecord; number: number }>();
  for (const attempt of task.attempts) {
    for (const handoff of await handoffsOf(runtime, viewOf(task, attempt)))
      runs.set(runLog(runtime, handoff).key, { handoff, number: attempt.number });
  }
  const pieces: Piece[] = note && !isOneAttempt ? [{ text: note }] : [];
  let owner = jobId ? number : 1;
  for (const log of isContested(task) ? [] : await logsInOrder(runtime.artifacts, [task.id, jobId])) {
    const run = runs.get(log.key);
    const inCloud = writerOf(task, log);
    // Checks follow the turn of the worker whose change they are for.
    owner = run?.number ?? inCloud?.number ?? owner;
    const title = run ? heading(run.handoff) : (inCloud?.heading ?? commandHeading(log));
    if (!isOneAttempt || owner === number) pieces.push({ text: `--- ${title} ---\n` }, log);
  }
  return pieces;
}

/** Of a task's `handoffs`, the one whose report is the task's: its review, or else the last that was given. */
export function reportingRun(task: TaskRecord, handoffs: HandoffRecord[]): HandoffRecord | undefined {
  const { review } = resultOf(task);
  return handoffs.findLast(({ id, submittedResult }) => (review ? id === review.handoffId : submittedResult));
}

export async function handoffsOf({ store }: Runtime, task: TaskRecord): Promise<HandoffRecord[]> {
  return (await store.getMany(handoffIdsOf(task))).filter((record) => record.kind === 'handoff');
}

function heading({ round, launch, provider }: HandoffRecord): string {
  return `round ${round}: ${launch?.role} ${provider}`;
}

function commandHeading({ key }: Artifact): string {
  return basename(key).replace(/-\d{10,}-\w+-(\w+)-(\d+)\.log$/, ': $1 command $2');
}

function runLog({ paths }: Runtime, handoff: HandoffRecord): Artifact {
  return logOf(handoff.taskId ?? handoff.id, basename(handoffFiles(paths, handoff).log));
}

/** A task runs one program at a time, so only the last of these grows, and an offset stays valid. */
async function logsInOrder(artifacts: Artifacts, jobIds: (string | undefined)[]): Promise<Artifact[]> {
  const listed = await Promise.all(jobIds.map((id) => (id ? artifacts.list('logs', fileName(id)) : [])));
  const logs = listed.flat().filter(({ key }) => key.endsWith('.log'));
  const dated = await Promise.all(logs.map(async (log) => ({ ...log, ...(await artifacts.measure(log)) })));
  return dated.sort((a, b) => a.changedAt - b.changedAt);
}

async function handoffPieces(runtime: Runtime, handoff: HandoffRecord, part: Part): Promise<Piece[]> {
  if (part === 'log') return [runLog(runtime, handoff)];
  if (part === 'report') return [{ text: (await resultView(runtime, handoff)).content }];
  throw new TriangleError('no_such_part', `${handoff.id} is a handoff, which has no ${part}. Ask for log or report.`);
}

async function sessionPieces(runtime: Runtime, session: SessionRecord, part: Part, signal: AbortSignal) {
  if (part === 'checks') {
    throw new TriangleError(
      'no_such_part',
      ({ verifySession }) => `${session.id} is a session, which has no checks. Use ${verifySession(session.id)}.`,
    );
  }
  if (part === 'log') return session.timeline.map(({ at, status }) => ({ text: `${at} ${status}\n` }));
  const { record, state } = await followSession(session, runtime, signal);
  if (part === 'report') return [{ text: state.text ?? '' }];
  return (await saveSessionPatch(runtime, record, state)) ? [sessionPatchOf(record)] : [];
}
