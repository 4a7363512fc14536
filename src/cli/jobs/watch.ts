import { awaitsReport } from '../../../ledger/handoff.ts';
import { isTrouble } from '../../../ledger/report.ts';
import type { LedgerRecord } from '../../../ledger/store.ts';
import { hasStopped, isOver, isRunningStatus } from '../../../ledger/task.ts';
import type { Caller } from '../../base/tool.ts';
import type { JobState } from '../../jobs/digest/lines.ts';
import { waitForJobs } from '../../jobs/wait-for-jobs.ts';
import type { Runtime } from '../../system/runtime.ts';
import { EXIT, type OutputOptions, printJson, printResult } from '../output.ts';
import { screenOf } from '../screen.ts';
import { stillRunning } from './interrupt.ts';
import { Progress } from './progress.ts';
import { type Card, renderCard } from './render-job.ts';

export interface WaitFlags extends OutputOptions {
  wait?: boolean;
  /** In seconds. */
  timeout?: number;
  any?: boolean;
  /** A task that has landed meanwhile does not count as a pass. */
  onlyVerified?: boolean;
}

/** Runs a wait with live progress. Undefined when Ctrl-C ended it, which has then been reported. */
export async function withProgress<T>(
  runtime: Runtime,
  ids: string[],
  { flags, signal }: { flags: WaitFlags; signal: AbortSignal },
  wait: (timeoutSec: number, caller: Caller) => Promise<T>,
): Promise<T | undefined> {
  const progress = new Progress(runtime, ids);
  const stop = async () => (await progress.stop()) && process.stderr.isTTY && process.stderr.write('\n');
  try {
    return await wait(flags.timeout ?? Number.POSITIVE_INFINITY, { signal, progress: progress.update }).finally(stop);
  } catch (error) {
    if (!signal.aborted) throw error;
    const message = stillRunning('Stopped waiting.', ids);
    if (flags.json) printJson({ error: message, code: 'interrupted', jobIds: ids });
    process.stderr.write(`${message}\n`);
    process.exitCode = EXIT.interrupted;
    return undefined;
  }
}

/** Waits for the jobs, prints how they stand and sets the exit code. `answer` gives the result its JSON shape. */
export async function watchJobs(
  runtime: Runtime,
  jobIds: string[],
  waiting: { flags: WaitFlags; signal: AbortSignal },
  answer = (result: { jobs: JobState[]; timedOut: boolean }): object => result,
): Promise<void> {
  const { flags } = waiting;
  const until = flags.any ? 'any' : 'all';
  const result = await withProgress(runtime, jobIds, waiting, (timeoutSec, caller) =>
    waitForJobs(runtime, { jobIds, until, timeoutSec }, caller, { paged: false }),
  );
  if (!result) return;

  const records = await runtime.store.getMany(jobIds);
  const pairs = result.jobs.flatMap((job) => {
    const record = records.find(({ id }) => id === job.id);
    return record ? [{ job, record, code: exitCodeOf(job, record, flags) }] : [];
  });
  const cards = pairs.map(({ job, record }) => ({
    record,
    blockedBy: job.blockedBy,
    lack: (job.stranded && job.detail) || undefined,
    queue: job.queue,
    conflictsWith: job.conflictsWith,
    heard: (record.kind === 'session' && job.detail) || undefined,
  }));
  const codes: number[] = pairs.map(({ code }) => code);
  // Set before printing, so that a reader that leaves early cannot turn a failure into a pass.
  process.exitCode = result.timedOut
    ? EXIT.timedOut
    : ([EXIT.failed, EXIT.needsInput].find((code) => codes.includes(code)) ?? EXIT.ok);
  printCards(answer(result), cards, flags);
  if (result.timedOut) reportTimeout(pairs.filter(({ code }) => code === EXIT.timedOut).map(({ job }) => job.id));
}

export function printCards(answer: object, cards: Card[], options: OutputOptions): void {
  const screen = screenOf(process.stdout);
  const rule = `\n\n${screen.colors.dim('─'.repeat(Math.min(screen.width, 40)))}\n\n`;
  if (options.json) printJson(answer);
  else printResult(cards, options, (safe) => safe.map((card) => renderCard(screen, card)).join(rule));
}

export function reportTimeout(ids: string[]): void {
  process.stderr.write(`${stillRunning('The time is up.', ids)}\n`);
}

function exitCodeOf({ status, reason, blockedBy }: JobState, record: LedgerRecord, flags: WaitFlags): number {
  if (blockedBy || status === 'NEEDS_INPUT') return EXIT.needsInput;
  if (hasStopped(status)) return EXIT.failed;
  if (record.kind === 'session') {
    if (!reason) return EXIT.timedOut;
    return reason === 'done' ? EXIT.ok : reason === 'failed' ? EXIT.failed : EXIT.needsInput;
  }
  if (record.kind === 'handoff') {
    if (awaitsReport(record)) return EXIT.timedOut;
    const said = record.submittedResult;
    return said && said.verdict !== 'fail' && !isTrouble(said.status) ? EXIT.ok : EXIT.failed;
  }
  if (isRunningStatus(status)) return EXIT.timedOut;
  return status === 'VERIFIED' || (isOver(status) && !flags.onlyVerified) ? EXIT.ok : EXIT.failed;
}
