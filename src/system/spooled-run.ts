import { appendFile, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { processIdSchema } from '../../ledger/common.ts';
import { ifExists, writeAtomic } from '../base/files.ts';
import { readStored } from '../base/json.ts';
import { sha256 } from '../base/text.ts';
import { Bell, watchFolder } from '../base/watch.ts';
import { type Program, startDetached } from './detached.ts';
import { identify, isAlive } from './process-table.ts';
import { endTree } from './process-tree.ts';
import { Spool, type Stream } from './spool.ts';
import { NOT_STARTED, wrapped } from './wrapper.ts';

/** Output and our own child's exit wake us at once. Only an adopted program's end has to be looked for. */
const POLL_MS = { own: 1000, adopted: 250 };
/** Between two polls, this much time passes only while the machine sleeps. */
const SLEEP_MS = 30_000;
/** How long a program has to end by itself after its `stopLine`. */
const WIND_UP_MS = 2000;
const MARKER_NAME = 'DEV_TRIANGLE_RUN';

const startSchema = z.object({ root: processIdSchema.optional(), at: z.number(), stopLine: z.string().optional() });
type Start = z.infer<typeof startSchema>;

export interface SpooledRunOptions {
  /** Private to this run: `paths.spool`/JOB/NAME. A run that an earlier supervisor started there is adopted. */
  folder: string;
  logPath: string;
  /** Not called when the run is adopted. `stopLine` is added to its stdin before it is ended. */
  program(): Promise<Program & { stdin?: string; stopLine?: string }>;
  /** Counted from the start of the program, whoever started it. Time that the machine sleeps does not count. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Sees every line before it is redacted. */
  onLine?(stream: Stream, line: string): void;
  /** For a launcher that opens the user's own editor, which is not ours to end. */
  leaveDescendants?: boolean;
}

export interface SpooledRunResult {
  /** `lost`: it was killed while nobody watched, so its work may be half done. */
  ending: 'exited' | 'timed_out' | 'aborted' | 'lost';
  exitCode: number | undefined;
  startedAt: number;
  durationMs: number;
  stdoutTail: string;
  stderrTail: string;
}

/**
 * Runs an agent or a check, and leaves none of its processes behind. It prints to files rather than pipes, so it
 * survives our death and no child can hold us up. Call `discardRun` once the result is recorded.
 */
export async function runSpooled(options: SpooledRunOptions): Promise<SpooledRunResult> {
  const { folder, signal } = options;
  const bell = new Bell();
  let childExit: { code: number | undefined } | undefined;
  const earlier = await readStart(folder);
  const start =
    earlier ??
    (await launch(options, (code) => {
      childExit = { code };
      bell.ring();
    }));

  let wasSeenAlive = !earlier;
  const hasEnded = async () => {
    if (!earlier) return childExit !== undefined;
    const alive = start.root !== undefined && (await isAlive(start.root));
    wasSeenAlive ||= alive;
    return !alive;
  };

  const elapsedMs = awakeSince(start.at);
  const pollMs = earlier ? POLL_MS.adopted : POLL_MS.own;
  let ending: SpooledRunResult['ending'] | undefined;
  let spool: Spool | undefined;
  const unwatch = watchFolder(folder, bell.ring);
  try {
    spool = new Spool(folder, options.logPath, options.onLine);
    while (!ending) {
      const more = await spool.drain();
      const remainingMs = options.timeoutMs - elapsedMs();
      if (await hasEnded()) ending = 'exited';
      else if (signal?.aborted) ending = 'aborted';
      else if (remainingMs <= 0) ending = 'timed_out';
      else if (!more) await bell.wait(Math.min(pollMs, remainingMs), signal);
    }
  } finally {
    unwatch();
    if (!(options.leaveDescendants && ending === 'exited')) {
      await endRun(folder, start, wasSeenAlive);
    }
    await spool?.close();
  }

  const exitText = (await ifExists(readFile(join(folder, 'exit'), 'utf8'))) ?? '';
  // Its starter died between recording it and letting it go, so nothing has run.
  if (earlier && ending === 'exited' && exitText === NOT_STARTED) {
    await discardRun(folder);
    return runSpooled(options);
  }
  const recorded = Number.parseInt(exitText, 10);
  const exitCode = childExit?.code ?? (Number.isNaN(recorded) ? undefined : recorded);
  return {
    ending: ending === 'exited' && earlier && wasKilled(exitCode) ? 'lost' : ending,
    exitCode: ending === 'exited' ? exitCode : undefined,
    startedAt: start.at,
    durationMs: elapsedMs(),
    stdoutTail: spool.tails.stdout,
    stderrTail: spool.tails.stderr,
  };
}

/** A shell reports SIGKILL and SIGTERM as 128 plus the signal. */
export function wasKilled(exitCode: number | undefined): boolean {
  return exitCode === undefined || exitCode === 128 + 9 || exitCode === 128 + 15;
}

/** Whether the program that was started in `folder` is still going. */
export async function isRunAlive(folder: string): Promise<boolean> {
  const root = (await readStart(folder))?.root;
  return root !== undefined && isAlive(root);
}

/** Forgets a run that `runSpooled` has seen to its end. */
export async function discardRun(folder: string): Promise<void> {
  await rm(join(folder, 'start'), { force: true });
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** Ends whatever still runs in the run folders below `parent`. What it printed stays, for an adopter to read. */
export async function endRuns(parent: string, except?: string, startedBefore = Infinity): Promise<void> {
  for (const name of (await ifExists(readdir(parent))) ?? []) {
    const folder = join(parent, name);
    const start = await readStart(folder);
    if (start && folder !== except && start.at < startedBefore) await endRun(folder, start);
  }
}

/** A signal reaches the whole tree at once, and on Windows cannot be caught. So a program that listens is asked first. */
async function endRun(folder: string, { root, stopLine }: Start, rootJustEnded = false): Promise<void> {
  const isAsked = root && stopLine && (await isAlive(root));
  if (isAsked) {
    // A full disk must not keep it from being ended.
    await appendFile(join(folder, 'stdin'), `${stopLine}\n`).catch(() => {});
    const deadline = Date.now() + WIND_UP_MS;
    while (Date.now() < deadline && (await isAlive(root))) await sleep(50);
  }
  await endTree({ root, marker: markerOf(folder), rootJustEnded: rootJustEnded || Boolean(isAsked) });
}

async function launch(options: SpooledRunOptions, onExit: (code: number | undefined) => void) {
  const { folder } = options;
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const { stdin = '', stopLine, ...program } = await options.program();
  await writeFile(join(folder, 'stdin'), stdin, { mode: 0o600 });
  await writeFile(join(folder, 'exit'), NOT_STARTED);
  const marker = options.leaveDescendants ? {} : { [MARKER_NAME]: markerValue(folder) };
  const child = await startDetached(wrapped({ ...program, env: { ...program.env, ...marker } }, join(folder, 'exit')), {
    folder,
    onExit,
  });
  try {
    const start = { root: await identify(child.pid), at: Date.now(), stopLine };
    await writeAtomic(join(folder, 'start'), JSON.stringify(start));
    child.release(true);
    return start;
  } catch (error) {
    child.release(false);
    throw error;
  }
}

/** A clock that has to be read often, and leaves out the long gaps between readings. */
function awakeSince(startedAt: number): () => number {
  let [readAt, sleptMs] = [Date.now(), 0];
  return () => {
    const now = Date.now();
    if (now - readAt > SLEEP_MS) sleptMs += now - readAt;
    readAt = now;
    return now - startedAt - sleptMs;
  };
}

function readStart(folder: string): Promise<Start | undefined> {
  return readStored(join(folder, 'start'), startSchema);
}

function markerValue(folder: string): string {
  return sha256(folder).slice(0, 32);
}

function markerOf(folder: string): string {
  return `${MARKER_NAME}=${markerValue(folder)}`;
}
