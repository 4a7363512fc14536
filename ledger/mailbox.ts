import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { exists, ifExists } from '../src/base/files.ts';
import { fileName, type HomePaths } from '../src/base/home.ts';
import { isRedactionOf, redact, redactDeep } from '../src/base/redact.ts';
import { clip, oneLine, sha256 } from '../src/base/text.ts';
import { type Artifact, type Artifacts, logOf, saveArtifact } from './artifacts.ts';
import { withNote } from './common.ts';
import { openFileArtifacts } from './file-artifacts.ts';
import { awaitsReport, type HandoffRecord } from './handoff.ts';
import { forLedger, handoffStatus, plainStatus, type Report } from './report.ts';
import { isFinished, renderResult } from './result-file.ts';
import { RESULT_MARKER } from './result-marker.ts';
import { inboxOf, resultPathOf } from './result-path.ts';
import { type Letter, letterOf, ResultSlot, reportIn } from './result-slot.ts';
import { type Store, updateAs } from './store.ts';
import { recordView } from './view.ts';

export interface Mailbox {
  store: Store;
  artifacts: Artifacts;
  paths: HomePaths;
}

/**
 * Posts a report and collects it, so that after a crash in between the next `collectResult` finishes the job. One that
 * comes too late is kept as a note. Returns what both tools that submit a report answer with.
 */
export async function submitReport(mailbox: Mailbox, seen: HandoffRecord, report: Report, resultPath: string) {
  const letter = letterOf(report);
  // A report that was posted and not yet recorded came first.
  let handoff = await collectResult(mailbox, seen);
  if (takesReport(handoff, letter) && !(await hasAccepted(mailbox, handoff, letter))) {
    const slot = await ResultSlot.at(mailbox, resultPath);
    // Made meanwhile, the copy does not hold up whoever waits for this report.
    await Promise.all([slot.post(letter), keepCopy(mailbox.artifacts, handoff, letter)]);
    handoff = await collect(mailbox, handoff, slot);
  }
  const accepted = await hasAccepted(mailbox, handoff, letter);
  if (!accepted) handoff = await keepAsNote(mailbox, handoff, letter);
  return { handoff: recordView(handoff), status: handoff.status, accepted, result: await resultView(mailbox, handoff) };
}

/** Brings the ledger up to date with the handoff's result file. Any process may do this, at any time. */
export async function collectResult(mailbox: Mailbox, seen: HandoffRecord): Promise<HandoffRecord> {
  // The original recorded this result, and its file has a form that we did not choose.
  if (seen.submittedResult && !seen.resultDigest) return seen;
  const slot = await slotOf(mailbox, seen);
  await forwardInbox(mailbox.paths, seen, slot);
  return collect(mailbox, seen, slot);
}

/** The result as callers see it. It is ready only once the ledger has taken it. */
export async function resultView(mailbox: Mailbox, handoff: HandoffRecord) {
  const slot = await slotOf(mailbox, handoff);
  const submitted = handoff.submittedResult;
  const fromLedger = submitted && renderResult({ ...submitted, recommendation: submitted.recommendation ?? undefined });
  const content = redact(
    (await slot.read()) ?? (submitted && (await acceptedCopy(mailbox, handoff))) ?? fromLedger ?? '',
  );
  return { ready: Boolean(submitted), path: slot.path, content, marker: RESULT_MARKER };
}

/** Before another run, so that the old result cannot finish it. */
export async function setResultAside(mailbox: Mailbox, handoff: HandoffRecord): Promise<void> {
  const slot = await slotOf(mailbox, handoff);
  await slot.moveTo(`${fileName(handoff.id)}-earlier-${Date.now()}.md`);
}

async function slotOf(mailbox: Mailbox, handoff: HandoffRecord): Promise<ResultSlot> {
  return ResultSlot.at(mailbox, await resultPathOf(mailbox.paths, handoff));
}

/** A confined agent writes to an inbox of its own. Each version of its file is posted to the real slot, once. */
async function forwardInbox(paths: HomePaths, handoff: HandoffRecord, slot: ResultSlot): Promise<void> {
  const confined = { ...paths, results: inboxOf(paths, handoff) };
  if (!(await exists(confined.results))) return;
  const path = join(confined.results, basename(slot.path));
  const inbox = await ResultSlot.at({ paths: confined, artifacts: openFileArtifacts(confined) }, path);
  const written = await inbox.read();
  // Beside the inbox, where the agent cannot write.
  const receipt = written && `${confined.results}-${sha256(written)}`;
  if (!receipt || (await exists(receipt))) return;
  await slot.post(await inbox.open(written));
  await ifExists(writeFile(receipt, ''));
}

/** Records the letter in `slot` or keeps it as a note. Afterwards the slot holds the accepted report, or nothing. */
async function collect(mailbox: Mailbox, seen: HandoffRecord, slot: ResultSlot): Promise<HandoffRecord> {
  const written = await slot.read();
  if (written === undefined || !isFinished(written)) return seen;
  const letter = await slot.open(written);
  let handoff = seen;
  if (!(await hasAccepted(mailbox, seen, letter))) {
    handoff = await record(mailbox, seen, { ...letter, written }, slot.path);
    if (handoff.attempt !== seen.attempt) return handoff;
    if (handoff.resultDigest !== sha256(letter.text)) {
      // Another process recorded something meanwhile, so what we read may be out of date.
      if (handoff.resultDigest !== seen.resultDigest) return collect(mailbox, handoff, slot);
      handoff = await keepAsNote(mailbox, handoff, letter);
    }
  }
  if (handoff.resultDigest !== sha256(written) && (await slot.read()) === written) {
    const text = await acceptedText(mailbox, handoff, letter);
    await (text === undefined ? slot.clear() : slot.post({ text }));
  }
  if (letter.submitted) await slot.dropEnclosure(written);
  return handoff;
}

/** Changes nothing unless the handoff has the run and the result that `seen` has. */
async function record(
  { store, artifacts }: Mailbox,
  seen: HandoffRecord,
  letter: Letter & { written: string },
  resultPath: string,
): Promise<HandoffRecord> {
  const [resultDigest, writtenDigest] = [sha256(letter.text), sha256(letter.written)];
  const report = reportIn(letter);
  await keepCopy(artifacts, seen, letter);
  const handoff = await updateAs(store, 'handoff', seen.id, (current) => {
    if (current.attempt !== seen.attempt || current.resultDigest !== seen.resultDigest) return undefined;
    // This very file is recorded, by a process that did not know all the secrets in it.
    if (current.resultDigest === writtenDigest) {
      return { submittedResult: redactDeep(current.submittedResult), resultDigest };
    }
    if (!takesReport(current, letter)) return undefined;
    return { status: handoffStatus(report.status), submittedResult: forLedger(report), resultPath, resultDigest };
  });
  const unused = [resultDigest, writtenDigest].filter((digest) => digest !== handoff.resultDigest);
  await Promise.all(unused.map((digest) => artifacts.remove(copyOf(seen, digest))));
  return handoff;
}

function takesReport(handoff: HandoffRecord, { submitted }: Letter): boolean {
  // A task's first verdict stands.
  if (handoff.taskId) return awaitsReport(handoff);
  // An agent that reports by both routes must not have its submitted fields replaced by its looser file.
  if (handoff.submittedResult) return submitted !== undefined;
  return !['CANCELLED', 'TIMED_OUT'].includes(handoff.status);
}

/** Also true when the letter was accepted by a process that found more secrets in it than we can. */
async function hasAccepted(mailbox: Mailbox, handoff: HandoffRecord, letter: Letter): Promise<boolean> {
  const text = await acceptedText(mailbox, handoff, letter);
  return text !== undefined && (text === letter.text || isRedactionOf(text, letter.text));
}

async function acceptedText(mailbox: Mailbox, handoff: HandoffRecord, inHand: Letter) {
  return handoff.resultDigest === sha256(inHand.text) ? inHand.text : acceptedCopy(mailbox, handoff);
}

async function acceptedCopy({ artifacts }: Mailbox, handoff: HandoffRecord) {
  const { resultDigest } = handoff;
  const copy = resultDigest ? await artifacts.read(copyOf(handoff, resultDigest)) : undefined;
  return copy && sha256(copy) === resultDigest ? copy.toString() : undefined;
}

/** The ledger holds only the start of a report, and the agent may yet write over the result file. */
async function keepCopy(artifacts: Artifacts, handoff: HandoffRecord, { text }: Letter): Promise<void> {
  const copy = copyOf(handoff, sha256(text));
  if ((await artifacts.measure(copy)).bytes === 0) await artifacts.write(copy, text);
}

function copyOf({ id, taskId }: HandoffRecord, digest: string): Artifact {
  return logOf(taskId ?? id, `${fileName(id)}-report-${fileName(digest.slice(0, 8))}.md`);
}

async function keepAsNote({ store, artifacts }: Mailbox, { id, taskId }: HandoffRecord, letter: Letter) {
  const key = `${fileName(id)}-late-${sha256(letter.text).slice(0, 8)}.md`;
  const path = await saveArtifact(artifacts, { kind: 'result', key }, letter.text);
  const { status, summary } = reportIn(letter);
  // A task's agent has seen secrets that this process may not know, so its words stay out of the ledger.
  const said = plainStatus(status) + (taskId ? '' : `: ${clip(oneLine(summary), 300)}`);
  const note = `A late report changed nothing. It said ${said} (whole in ${path})`;
  return updateAs(store, 'handoff', id, (handoff) =>
    handoff.notes.some((each) => Object(each).text === note) ? undefined : withNote(handoff, note),
  );
}
