import { lstat, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../src/base/errors.ts';
import { ifExists, readText, writeAtomic } from '../src/base/files.ts';
import { ensureHome, fileName, type HomePaths } from '../src/base/home.ts';
import { redact } from '../src/base/redact.ts';
import { clip, formatBytes, oneLine, sha256 } from '../src/base/text.ts';
import { withNote } from './common.ts';
import { awaitsReport, type HandoffRecord } from './handoff.ts';
import { forLedger, plainStatus, type Report } from './report.ts';
import {
  isFinished,
  isOurRendering,
  MAX_RESULT_BYTES,
  parseResult,
  RESULT_MARKER,
  renderResult,
} from './result-file.ts';
import { resultPathOf } from './result-path.ts';
import { type Store, updateAs } from './store.ts';
import { recordView } from './view.ts';

export interface Mailbox {
  store: Store;
  paths: HomePaths;
}

/**
 * Takes a report: the file first, then the ledger, so that `collectResult` can finish what a crash left half done.
 * One that may not count is kept beside the result, with a note.
 */
export async function submitReport(
  mailbox: Mailbox,
  seen: HandoffRecord,
  report: Report,
  resultPath: string,
): Promise<{ handoff: HandoffRecord; accepted: boolean }> {
  const text = renderResult(report);
  const isOurs = (handoff: HandoffRecord) => handoff.resultDigest === sha256(text);
  // A report that was written and not yet recorded came first.
  let handoff = await collectResult(mailbox, seen);
  if (isOurs(handoff)) return { handoff, accepted: true };
  if (takesReport(handoff, text)) {
    await ensureHome(mailbox.paths);
    await writeAtomic(resultPath, text);
    handoff = await record(mailbox, handoff, text, report, resultPath);
    if (isOurs(handoff)) return { handoff, accepted: true };
  }
  return { handoff: await collectResult(mailbox, await keepAsNote(mailbox, handoff, text)), accepted: false };
}

/** What both tools that submit a report answer with. */
export async function submissionAnswer(
  paths: HomePaths,
  { handoff, accepted }: Awaited<ReturnType<typeof submitReport>>,
) {
  return { handoff: recordView(handoff), status: handoff.status, accepted, result: await resultView(paths, handoff) };
}

/** Brings the ledger up to date with the handoff's result file. Every reader calls this. */
export async function collectResult(mailbox: Mailbox, seen: HandoffRecord): Promise<HandoffRecord> {
  // An imported result is already recorded, in a file whose form we did not choose.
  if (seen.submittedResult && !seen.resultDigest) return seen;
  const path = await resultPathOf(mailbox.paths, seen);
  const written = await readResultFile(path);
  if (written === undefined || !isFinished(written)) return seen;
  const text = redact(written);
  if (sha256(text) === seen.resultDigest) return seen;
  if (text !== written) await writeAtomic(path, text);

  const handoff = await record(mailbox, seen, text, parseResult(text), path);
  if (handoff.resultDigest === sha256(text) || handoff.attempt !== seen.attempt) return handoff;
  const noted = await keepAsNote(mailbox, handoff, text);
  if ((await readResultFile(path)) === text) await rm(path, { force: true });
  return noted;
}

/** The result as callers see it. It is ready only once the ledger has taken it. */
export async function resultView(paths: HomePaths, handoff: HandoffRecord) {
  const path = await resultPathOf(paths, handoff);
  const submitted = handoff.submittedResult;
  const text = await readResultFile(path);
  const fromLedger = submitted && renderResult({ ...submitted, recommendation: submitted.recommendation ?? undefined });
  return { ready: Boolean(submitted), path, content: redact(text ?? fromLedger ?? ''), marker: RESULT_MARKER };
}

/** Before another run, so that the old result cannot finish it. */
export async function setResultAside(paths: HomePaths, handoff: HandoffRecord): Promise<void> {
  const aside = join(paths.results, `${fileName(handoff.id)}-earlier-${Date.now()}.md`);
  await ifExists(rename(await resultPathOf(paths, handoff), aside));
}

/** A symlink is never followed, since an agent could point one at any file of the user's. */
export async function readResultFile(path: string): Promise<string | undefined> {
  if (!(await ifExists(lstat(path)))?.isFile()) return undefined;
  return readText(path, MAX_RESULT_BYTES).catch((error) => {
    if (!hasCode(error, 'too_large')) throw error;
    return `This result was not read: it is over the limit of ${formatBytes(MAX_RESULT_BYTES)}. Submit a shorter one.`;
  });
}

function takesReport(handoff: HandoffRecord, text: string): boolean {
  if (handoff.taskId) return awaitsReport(handoff);
  // An agent that reports by both routes must not have its submitted fields replaced by its looser file.
  if (handoff.submittedResult) return isOurRendering(text);
  return !['CANCELLED', 'TIMED_OUT'].includes(handoff.status);
}

function record({ store }: Mailbox, seen: HandoffRecord, text: string, report: Report, resultPath: string) {
  const resultDigest = sha256(text);
  return updateAs(store, 'handoff', seen.id, (handoff) => {
    if (handoff.attempt !== seen.attempt || handoff.resultDigest === resultDigest) return undefined;
    if (!takesReport(handoff, text)) return undefined;
    return { status: plainStatus(report.status), submittedResult: forLedger(report), resultPath, resultDigest };
  });
}

async function keepAsNote({ store, paths }: Mailbox, { id }: HandoffRecord, text: string): Promise<HandoffRecord> {
  const path = join(paths.results, `${fileName(id)}-late-${sha256(text).slice(0, 8)}.md`);
  await writeAtomic(path, text);
  const { status, summary } = parseResult(text);
  const said = `${plainStatus(status)}: ${clip(oneLine(summary), 300)}`;
  const note = `A late report changed nothing. It said ${said} (whole in ${path})`;
  return updateAs(store, 'handoff', id, (handoff) =>
    handoff.notes.some((each) => Object(each).text === note) ? undefined : withNote(handoff, note),
  );
}
