import { lstat, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { hasCode } from '../src/base/errors.ts';
import { exists, ifExists, readUntrusted, writeAtomic } from '../src/base/files.ts';
import { ensureHome, fileName, type HomePaths, jobFolder } from '../src/base/home.ts';
import { isRedactionOf, redact, redactDeep } from '../src/base/redact.ts';
import { clip, formatBytes, oneLine, sha256 } from '../src/base/text.ts';
import { withNote } from './common.ts';
import { awaitsReport, type HandoffRecord } from './handoff.ts';
import { forLedger, handoffStatus, plainStatus, type Report } from './report.ts';
import {
  isFinished,
  isOurRendering,
  MAX_RESULT_BYTES,
  parseResult,
  RESULT_MARKER,
  renderResult,
} from './result-file.ts';
import { inboxOf, resultPathOf } from './result-path.ts';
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
  // A supervisor, which knows more secrets than we do, may take the file in and redact it before we have recorded it.
  const isOurs = async ({ resultDigest }: HandoffRecord) => {
    if (!resultDigest || resultDigest === sha256(text)) return Boolean(resultDigest);
    const found = (await readResultFile(resultPath)) ?? '';
    return sha256(found) === resultDigest && isRedactionOf(found, text);
  };
  // A report that was written and not yet recorded came first.
  let handoff = await collectResult(mailbox, seen);
  if (await isOurs(handoff)) return { handoff, accepted: true };
  if (takesReport(handoff, text)) {
    await ensureHome(mailbox.paths);
    await writeAtomic(resultPath, text);
    handoff = await record(mailbox, handoff, { text, written: text }, report, resultPath);
    if (await isOurs(handoff)) return { handoff, accepted: true };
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
  await forwardInbox(inboxOf(mailbox.paths, seen), path);
  const written = await readResultFile(path);
  if (written === undefined || !isFinished(written)) return seen;
  const text = redact(written);
  if (sha256(text) === seen.resultDigest && text === written) return seen;
  if (text !== written) await writeAtomic(path, text);

  const handoff = await record(mailbox, seen, { text, written }, parseResult(text), path);
  if (handoff.resultDigest === sha256(text) || handoff.attempt !== seen.attempt) return handoff;
  const noted = await keepAsNote(mailbox, handoff, text);
  const accepted = await readResultFile(copyPath(mailbox.paths, handoff, handoff.resultDigest ?? ''));
  if (accepted !== undefined && sha256(accepted) === handoff.resultDigest) await writeAtomic(path, accepted);
  else if ((await readResultFile(path)) === text) await rm(path, { force: true });
  return noted;
}

/** Copies each version of what a confined agent has written to the result file, once. */
async function forwardInbox(inbox: string, resultPath: string): Promise<void> {
  const text = await readResultFile(join(inbox, basename(resultPath)));
  // Beside the inbox, where the agent cannot write.
  const receipt = text && `${inbox}-${sha256(text)}`;
  if (!receipt || (await exists(receipt))) return;
  await writeAtomic(resultPath, redact(text));
  await ifExists(writeFile(receipt, ''));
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
  return readUntrusted(path, MAX_RESULT_BYTES).catch((error) => {
    if (!hasCode(error, 'too_large')) throw error;
    return `This result was not read: it is over the limit of ${formatBytes(MAX_RESULT_BYTES)}. Submit a shorter one.`;
  });
}

/** What is wrong with a result file that is there and does not count. */
export async function resultProblem(paths: HomePaths, handoff: HandoffRecord): Promise<string | undefined> {
  if (handoff.submittedResult) return undefined;
  const path = await resultPathOf(paths, handoff);
  const posted = await ifExists(lstat(join(inboxOf(paths, handoff), basename(path))));
  const info = posted ?? (await ifExists(lstat(path)));
  if (!info) return undefined;
  if (!info.isFile()) return `${path} was not read: it is not a regular file.`;
  if (info.size > MAX_RESULT_BYTES) return `${path} was not read: it is over ${formatBytes(MAX_RESULT_BYTES)}.`;
  return `${path} does not count: its last line is not ${RESULT_MARKER}.`;
}

function takesReport(handoff: HandoffRecord, text: string): boolean {
  if (handoff.taskId) return awaitsReport(handoff);
  // An agent that reports by both routes must not have its submitted fields replaced by its looser file.
  if (handoff.submittedResult) return isOurRendering(text);
  return !['CANCELLED', 'TIMED_OUT'].includes(handoff.status);
}

/** `written` is the file as it was found, and `text` the same once redacted. */
async function record(
  { store, paths }: Mailbox,
  seen: HandoffRecord,
  { text, written }: { text: string; written: string },
  report: Report,
  resultPath: string,
): Promise<HandoffRecord> {
  const [resultDigest, writtenDigest] = [sha256(text), sha256(written)];
  await writeAtomic(copyPath(paths, seen, resultDigest), text);
  const handoff = await updateAs(store, 'handoff', seen.id, (current) => {
    if (current.attempt !== seen.attempt || current.resultDigest === resultDigest) return undefined;
    // The report server knows fewer secrets than a supervisor does, so a recorded report may come by here again.
    if (current.resultDigest === writtenDigest)
      return { submittedResult: redactDeep(current.submittedResult), resultDigest };
    if (!takesReport(current, text)) return undefined;
    return { status: handoffStatus(report.status), submittedResult: forLedger(report), resultPath, resultDigest };
  });
  const unused = [resultDigest, writtenDigest].filter((digest) => digest !== handoff.resultDigest);
  await Promise.all(unused.map((digest) => rm(copyPath(paths, seen, digest), { force: true })));
  return handoff;
}

/** A copy of the accepted report: the ledger holds only its start, and the agent may yet write over the result file. */
function copyPath(paths: HomePaths, { id, taskId }: HandoffRecord, digest: string): string {
  return join(jobFolder(paths.logs, taskId ?? id), `${fileName(id)}-report-${fileName(digest.slice(0, 8))}.md`);
}

async function keepAsNote(
  { store, paths }: Mailbox,
  { id, taskId }: HandoffRecord,
  text: string,
): Promise<HandoffRecord> {
  const path = join(paths.results, `${fileName(id)}-late-${sha256(text).slice(0, 8)}.md`);
  await writeAtomic(path, text);
  const { status, summary } = parseResult(text);
  // A task's agent has seen secrets that this process may not know.
  const said = plainStatus(status) + (taskId ? '' : `: ${clip(oneLine(summary), 300)}`);
  const note = `A late report changed nothing. It said ${said} (whole in ${path})`;
  return updateAs(store, 'handoff', id, (handoff) =>
    handoff.notes.some((each) => Object(each).text === note) ? undefined : withNote(handoff, note),
  );
}
