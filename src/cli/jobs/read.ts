import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { awaitsReport } from '../../../ledger/handoff.ts';
import { type LedgerRecord, requireRecord } from '../../../ledger/store.ts';
import { isRunningStatus } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { oneLine, printable } from '../../base/text.ts';
import { resultOf } from '../../core/rounds.ts';
import { wasDiscarded } from '../../jobs/gc.ts';
import { whyStranded } from '../../jobs/list.ts';
import { onAttempt, type Part } from '../../jobs/parts.ts';
import { readJob } from '../../jobs/read.ts';
import { visible } from '../../jobs/visible.ts';
import type { Runtime } from '../../system/runtime.ts';
import { EXIT, type OutputOptions, toJson } from '../output.ts';
import { screenOf } from '../screen.ts';
import { jobAction } from './action.ts';
import { shellWord, statusText } from './format.ts';
import { interruptible, stillRunning } from './interrupt.ts';
import { patchPainter } from './patch.ts';

const PAGE_CHARS = 64 * 1024;
const POLL_MS = 250;

interface Reading {
  jobId: string;
  part: Part;
  attempt?: number;
  signal: AbortSignal;
}

interface LogFlags extends OutputOptions {
  follow?: boolean;
  checks?: boolean;
  report?: boolean;
  attempt?: number;
}

export const logs = jobAction(async (runtime, jobId, flags: LogFlags) => {
  const part = flags.checks ? 'checks' : flags.report ? 'report' : 'log';
  await interruptible(async (signal) => {
    const reading: Reading = { jobId, part, attempt: flags.attempt, signal };
    if (flags.follow) return follow(runtime, reading, flags);
    if (flags.json) return printAsJson(runtime, reading);
    let last = '';
    for await (const { text } of pages(runtime, reading)) {
      last = printable(text);
      await write(last, signal);
    }
    if (!last) note(`${jobId} has no ${part === 'checks' ? 'check output' : part}.`);
    else if (!last.endsWith('\n')) await write('\n', signal);
  });
});

export const diff = jobAction(async (runtime, jobId, flags: OutputOptions & { raw?: boolean; attempt?: number }) => {
  const screen = screenOf(process.stdout);
  if (flags.raw && screen.isTerminal) {
    throw new TriangleError('invalid_arguments', '--raw is not for a terminal. Send it to a file or a pipe.');
  }
  await interruptible(async (signal) => {
    const reading: Reading = { jobId, part: 'patch', attempt: flags.attempt, signal };
    const { totalBytes, path } = await readJob(runtime, { ...reading, offset: 0 }, signal);
    if (totalBytes === 0) refuseIfRemoved(onAttempt(await requireRecord(runtime.store, jobId), flags.attempt));
    if (flags.json) return printAsJson(runtime, reading);
    if (totalBytes === 0 || !path) return note(`${jobId} has no change.`);
    if (flags.raw) {
      for await (const chunk of createReadStream(path)) await write(chunk, signal);
      return;
    }
    const paint = patchPainter(screen);
    const notes = new Set<string>();
    for await (const { text, warning } of pages(runtime, reading)) {
      const shown = visible(text);
      if (warning) notes.add(warning);
      if (shown !== text || text.includes('\ufffd')) notes.add('Unprintable characters were replaced.');
      await write(paint(shown), signal);
    }
    if (notes.size > 0) note(`${[...notes].join(' ')} To apply the patch, use --raw.`);
  });
});

/** Prints the log as it grows, until the job needs a decision or is over. With `--json`, a line for each page. */
async function follow(runtime: Runtime, reading: Reading, { json }: OutputOptions): Promise<void> {
  const { jobId, signal } = reading;
  let offset = 0;
  let toldLack: string | undefined;
  try {
    for (;;) {
      // Asked before the log is read, so that the last lines of a job that ends in between are not lost.
      const record = await requireRecord(runtime.store, jobId);
      for await (const page of pages(runtime, reading, offset)) {
        await write(json ? `${toJson(page, 0)}\n` : printable(page.text), signal);
        offset = page.endOffset;
      }
      if (!isPrinting(record)) return note(`${jobId} is ${statusText(record)}.`);
      const lack = await whyStranded(runtime, record);
      if (lack && lack !== toldLack) note(lack);
      toldLack = lack;
      await sleep(POLL_MS, undefined, { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    process.stderr.write(`\n${stillRunning('Stopped following.', [jobId], 'logs', ' -f')}\n`);
    process.exitCode = EXIT.interrupted;
  }
}

function isPrinting(record: LedgerRecord): boolean {
  if (record.kind === 'session' || record.status === 'NEEDS_INPUT') return false;
  return record.kind === 'task' ? isRunningStatus(record.status) : awaitsReport(record) || Boolean(record.supervision);
}

/** What is there from `offset` on, a bounded page at a time. */
async function* pages(runtime: Runtime, { signal, ...what }: Reading, start = 0) {
  for (let offset: number | undefined = start; offset !== undefined; ) {
    signal.throwIfAborted();
    const page = await readJob(runtime, { ...what, offset }, signal, PAGE_CHARS);
    if (page.text) yield page;
    offset = page.nextOffset;
  }
}

/** One document with the whole text, written piece by piece because the text may be too large to hold. */
async function printAsJson(runtime: Runtime, reading: Reading): Promise<void> {
  const { jobId, part, signal } = reading;
  let opening = toJson({ jobId, part, text: '' }, 0).slice(0, -'"}'.length);
  let closing = '"}';
  for await (const { text, warning } of pages(runtime, reading)) {
    await write(opening + toJson(text).slice(1, -1), signal);
    if (warning) closing = `",${toJson({ warning }, 0).slice(1)}`;
    opening = '';
  }
  await write(`${opening}${closing}\n`, signal);
}

function refuseIfRemoved(record: LedgerRecord): void {
  if (record.kind !== 'task') return;
  const { change } = resultOf(record);
  if (!change && wasDiscarded(record)) {
    throw new TriangleError(
      'not_found',
      `The work of ${record.id} was removed by \`gc --unlanded\`. Delegate it again.`,
    );
  }
  if (!change?.files) return;
  if (record.remote) {
    const next =
      record.status === 'LANDED' ? ` In a clone, try \`git show ${record.landing?.commit?.slice(0, 10)}\`.` : '';
    throw new TriangleError('not_found', `The patch of ${record.id} has been removed.${next}`);
  }
  const commit = record.landing?.commit ?? change.commit;
  const instead = `git -C ${shellWord(record.repoPath)} show ${commit.slice(0, 10)}`;
  throw new TriangleError('not_found', `The patch of ${record.id} has been removed. Try \`${instead}\`.`);
}

/** Waits for a slow reader, so that output never piles up in memory. */
async function write(chunk: string | Buffer, signal: AbortSignal): Promise<void> {
  if (!process.stdout.write(chunk)) await once(process.stdout, 'drain', { signal });
}

function note(text: string): void {
  process.stderr.write(`${screenOf(process.stderr).colors.dim(oneLine(text))}\n`);
}
