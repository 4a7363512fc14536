import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { HandoffRecord } from '../../ledger/handoff.ts';
import { resultView } from '../../ledger/mailbox.ts';
import type { SessionRecord } from '../../ledger/session.ts';
import type { LedgerRecord } from '../../ledger/store.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { ifExists } from '../base/files.ts';
import { jobFolder } from '../base/home.ts';
import { handoffIdsOf, resultOf, workerSaidOf } from '../core/rounds.ts';
import { handoffFiles } from '../handoffs/agent-run.ts';
import { loadCloudWorker } from '../providers/registry.ts';
import type { Runtime } from '../system/runtime.ts';
import { evidenceText } from '../tasks/briefs.ts';
import { patchPathOf } from '../tasks/change.ts';
import { recallSecrets } from '../tasks/patch-secrets.ts';
import { saveSessionPatch } from './session.ts';

export type Part = 'patch' | 'log' | 'checks' | 'report';

/** A part of a job reads as these, one after another. A file that is missing is empty. */
export type Piece = { text: string } | { path: string };

export function piecesOf(runtime: Runtime, record: LedgerRecord, part: Part, signal: AbortSignal): Promise<Piece[]> {
  if (record.kind === 'task') return taskPieces(runtime, record, part);
  return record.kind === 'handoff'
    ? handoffPieces(runtime, record, part)
    : sessionPieces(runtime, record, part, signal);
}

async function taskPieces(runtime: Runtime, task: TaskRecord, part: Part): Promise<Piece[]> {
  const { change, evidence, review } = resultOf(task);
  const patchPath = patchPathOf(runtime.paths, task.id);
  await recallSecrets(patchPath, change?.secretPlaces);
  if (part === 'patch') return change ? [{ path: patchPath }] : [];
  if (part === 'checks') {
    if (!evidence) return [];
    const logs = evidence.commands.flatMap(({ command, logPath }) => [{ text: `\n$ ${command}\n` }, { path: logPath }]);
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
  const headings = new Map(handoffs.map((handoff) => [handoffFiles(runtime.paths, handoff).log, heading(handoff)]));
  const logs = await logsInOrder(jobFolder(runtime.paths.logs, task.id));
  return logs.flatMap(({ path, name }) => [{ text: `--- ${headings.get(path) ?? name} ---\n` }, { path }]);
}

function heading({ round, launch, provider }: HandoffRecord): string {
  return `round ${round}: ${launch?.role} ${provider}`;
}

/** A task runs one program at a time, so only the last of these grows, and an offset stays valid. */
async function logsInOrder(folder: string) {
  const names = ((await ifExists(readdir(folder))) ?? []).filter((name) => name.endsWith('.log'));
  const logs = await Promise.all(
    names.map(async (name) => {
      const path = join(folder, name);
      return {
        path,
        name: name.replace(/-\d{10,}-\w+-(\w+)-(\d+)\.log$/, ': $1 command $2'),
        at: (await ifExists(stat(path)))?.mtimeMs ?? 0,
      };
    }),
  );
  return logs.sort((a, b) => a.at - b.at);
}

async function handoffPieces({ paths }: Runtime, handoff: HandoffRecord, part: Part): Promise<Piece[]> {
  if (part === 'log') return [{ path: handoffFiles(paths, handoff).log }];
  if (part === 'report') return [{ text: (await resultView(paths, handoff)).content }];
  throw new TriangleError('no_such_part', `${handoff.id} is a handoff, which has no ${part}. Ask for log or report.`);
}

async function sessionPieces(runtime: Runtime, session: SessionRecord, part: Part, signal: AbortSignal) {
  if (part === 'checks') {
    throw new TriangleError(
      'no_such_part',
      ({ verify }) => `${session.id} is a session, which has no checks. Use ${verify({ session: session.id })}.`,
    );
  }
  if (part === 'log') return session.timeline.map(({ at, status }) => ({ text: `${at} ${status}\n` }));
  const { record, state } = await (await loadCloudWorker(session.provider)).follow(session, runtime, signal);
  if (part === 'report') return [{ text: state.text ?? '' }];
  const path = await saveSessionPatch(runtime, record, state);
  return path ? [{ path }] : [];
}
