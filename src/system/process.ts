import type { ChildProcess } from 'node:child_process';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { hasCode, TriangleError } from '../base/errors.ts';
import { exists, uniqueName } from '../base/files.ts';
import type { Env } from '../base/home.ts';
import { formatBytes } from '../base/text.ts';
import { withoutDatabase } from './environment.ts';
import { closeWhenDrained, contentOf } from './pipes.ts';

const DEFAULT_MAX_OUTPUT_BYTES = 64 * 2 ** 20;
const MARKER_NAME = 'DEV_TRIANGLE_CALL';

export interface RunOptions {
  cwd?: string;
  /** The whole environment. Default: ours, which suits only trusted helpers such as git. */
  env?: Env;
  input?: string | Uint8Array;
  timeoutMs?: number;
  signal?: AbortSignal;
  maxOutputBytes?: number;
}

export interface RunResult {
  /** Undefined when a signal ended it. */
  exitCode: number | undefined;
  timedOut: boolean;
  stdout: string;
  stderr: string;
  /** stdout, undecoded. */
  bytes: Buffer;
}

/**
 * Runs a short-lived helper to its end, with no shell. A failing exit is a result; a missing program throws
 * `program_not_found`. Agents and checks, which start programs of their own, run through spooled-run.ts instead.
 *
 * A timeout or an abort ends its descendants too. Those that it leaves behind when it exits, such as gpg's agent or
 * ssh's shared connection, are neither ended nor waited for.
 */
export async function run(command: string, args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const child = await start(command, args, options, true);
  return finish(command, child, options);
}

/** As `run`, but stdout goes to `consume` as it comes, so that its size does not matter. */
export async function runStreaming(
  command: string,
  args: readonly string[],
  consume: (stdout: Readable) => Promise<void>,
  options: RunOptions = {},
): Promise<RunResult> {
  const child = await start(command, args, options, false);
  try {
    await consume(contentOf(child.subprocess.stdout));
  } catch (error) {
    child.subprocess.stdout.destroy();
    await child.end();
    throw error;
  }
  return finish(command, child, options);
}

/** The absolute path of a program, looked up in `env`'s PATH. */
export async function findProgram(command: string, env: Env): Promise<string | undefined> {
  const { default: which } = await import('which');
  // Most of the places tried hold nothing, and asking takes less time than handing each question to another thread.
  const found = which.sync(command, { path: env.PATH ?? env.Path ?? '', nothrow: true });
  return found ? resolve(found) : undefined;
}

async function start(command: string, args: readonly string[], options: RunOptions, bufferStdout: boolean) {
  const { execa } = await import('execa');
  options.signal?.throwIfAborted();
  const call = uniqueName();
  // It stays in our process group, or ssh and gpg could not ask for a passphrase on the terminal.
  const subprocess = execa(command, args, {
    cwd: options.cwd,
    env: { ...withoutDatabase(options.env ?? process.env), [MARKER_NAME]: call },
    extendEnv: false,
    ...(options.input === undefined ? { stdin: 'ignore' } : { input: options.input }),
    maxBuffer: options.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES,
    buffer: { stdout: bufferStdout, stderr: true },
    encoding: 'buffer',
    stripFinalNewline: false,
    reject: false,
  });
  let ending: Promise<void> | undefined;
  let timedOut = false;
  const end = () => (ending ??= endWithDescendants(subprocess, `${MARKER_NAME}=${call}`));
  const expire = () => {
    timedOut = true;
    end();
  };
  const timer = options.timeoutMs ? setTimeout(expire, options.timeoutMs) : undefined;
  options.signal?.addEventListener('abort', end);
  subprocess.once('exit', () => {
    clearTimeout(timer);
    for (const pipe of [subprocess.stdout, subprocess.stderr]) closeWhenDrained(pipe);
  });
  const ended = subprocess.then(async (result) => {
    clearTimeout(timer);
    options.signal?.removeEventListener('abort', end);
    await ending;
    // One that exits with 0 when it is told to end has not done its work.
    return Object.assign(result, { timedOut, exitCode: timedOut ? undefined : result.exitCode });
  });
  return { subprocess, end, ended };
}

async function endWithDescendants(
  child: Pick<ChildProcess, 'pid' | 'exitCode' | 'kill'>,
  marker: string,
): Promise<void> {
  // Loaded late, because listing processes can itself take a `run`.
  const [{ identify }, { endTree }] = await Promise.all([import('./process-table.ts'), import('./process-tree.ts')]);
  try {
    await endTree({ root: child.pid && child.exitCode === null ? await identify(child.pid) : undefined, marker });
  } catch {
    // Without a list of processes, the child is the only one that we can reach.
    child.kill('SIGKILL');
  }
}

async function finish(command: string, child: Awaited<ReturnType<typeof start>>, options: RunOptions) {
  const result = await child.ended;
  options.signal?.throwIfAborted();
  if (hasCode(result, 'ENOENT', 'ENOTDIR', 'EACCES')) {
    if (options.cwd && !(await exists(`${options.cwd}/.`))) {
      throw new TriangleError('invalid_path', `The folder ${options.cwd} does not exist. Check the path.`);
    }
    throw new TriangleError('program_not_found', `${command} could not be started. Install it, or add it to PATH.`);
  }
  if (result.isMaxBuffer) {
    const limit = formatBytes(options.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES);
    throw new TriangleError('too_large', `${command} printed more than ${limit}. Give it less to work on.`);
  }
  const [bytes, errors] = [asBuffer(result.stdout), asBuffer(result.stderr)];
  const { exitCode, timedOut } = result;
  return { exitCode, timedOut, bytes, stdout: bytes.toString(), stderr: errors.toString() };
}

function asBuffer(output: unknown): Buffer {
  return output instanceof Uint8Array ? Buffer.from(output.buffer, output.byteOffset, output.length) : Buffer.alloc(0);
}
