import { basename } from 'node:path';
import { type Artifact, type Artifacts, logOf, patchOf } from '../../ledger/artifacts.ts';
import type { HandoffRecord } from '../../ledger/handoff.ts';
import { resultView } from '../../ledger/mailbox.ts';
import type { SessionRecord } from '../../ledger/session.ts';
import type { LedgerRecord } from '../../ledger/store.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { fileName } from '../base/home.ts';
import { handoffIdsOf, resultOf, workerSaidOf } from '../core/rounds.ts';
import { handoffFiles } from '../handoffs/agent-run.ts';
import { loadCloudWorker } from '../providers/registry.ts';
import type { Runtime } from '../system/runtime.ts';
import { evidenceText } from '../tasks/briefs.ts';
import { recallSecrets } from '../tasks/patch-secrets.ts';
import { saveSessionPatch, sessionPatchOf } from './session.ts';

export type Part = 'patch' | 'log' | 'checks' | 'report';

/** A part of a job reads as these, one after another. An artifact that is missing is empty. */
export type Piece = { text: string } | Artifact;

export function piecesOf(runtime: Runtime, record: LedgerRecord, part: Part, signal: AbortSignal): Promise<Piece[]> {
  if (record.kind === 'task') return taskPieces(runtime, record, part);
  return record.kind === 'handoff'
    ? handoffPieces(runtime, record, part)
    : sessionPieces(runtime, record, part, signal);
}

async function taskPieces(runtime: Runtime, task: TaskRecord, part: Part): Promise<Piece[]> {
  const { change, evidence, review } = resultOf(task);
  await recallSecrets(runtime.artifacts, task.id, change?.secretPlaces);
  if (part === 'patch') return change ? [patchOf(task.id)] : [];
  if (part === 'checks') {
    if (!evidence) return [];
    const logs = evidence.commands.flatMap(({ command, logPath }) => [
      { text: `\n$ ${command}\n` },
      logOf(task.id, basename(logPath)),
    ]);
    return [{ text: `${evidenceText(evidence).replace(/^ {4}/gm, '')}\n` }, ...logs];
  }
  const handoffs = (await runtime.store.getMany(handoffIdsOf(task))).filter((record) => record.kind === 'handoff');
  if (part === 'report') {
    const reported = handoffs.findLast(({ id, submittedResult }) =>
      review ? id === review.handoffId : submittedResult,
    );
    const said = review?.summary ?? workerSaidOf(task);
    return reported?.submittedResult ? handoffPieces(runtime, reported, part) : said ? [{ text: said }] : [];
  }
  const headings = new Map(handoffs.map((handoff) => [runLog(runtime, handoff).key, heading(handoff)]));
  const logs = await logsInOrder(runtime.artifacts, task.id);
  return logs.flatMap((log) => [{ text: `--- ${headings.get(log.key) ?? commandHeading(log)} ---\n` }, log]);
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
async function logsInOrder(artifacts: Artifacts, taskId: string): Promise<Artifact[]> {
  const logs = (await artifacts.list('logs', fileName(taskId))).filter(({ key }) => key.endsWith('.log'));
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
  const { record, state } = await (await loadCloudWorker(session.provider)).follow(session, runtime, signal);
  if (part === 'report') return [{ text: state.text ?? '' }];
  return (await saveSessionPatch(runtime, record, state)) ? [sessionPatchOf(record)] : [];
}
