import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { hasCode, TriangleError } from '../base/errors.ts';
import { exists } from '../base/files.ts';
import type { Env } from '../base/home.ts';
import { formatBytes } from '../base/text.ts';

const DEFAULT_MAX_OUTPUT_BYTES = 64 * 2 ** 20;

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
    await consume(child.subprocess.stdout);
  } catch (error) {
    child.subprocess.kill('SIGKILL');
    throw error;
  }
  return finish(command, child, options);
}

/** The absolute path of a program, looked up in `env`'s PATH. */
export async function findProgram(command: string, env: Env): Promise<string | undefined> {
  const { default: which } = await import('which');
  const found = await which(command, { path: env.PATH ?? env.Path ?? '', nothrow: true });
  return found ? resolve(found) : undefined;
}

async function start(command: string, args: readonly string[], options: RunOptions, bufferStdout: boolean) {
  const { execa } = await import('execa');
  options.signal?.throwIfAborted();
  // Wrapped, because a subprocess is itself a promise.
  return {
    subprocess: execa(command, args, {
      cwd: options.cwd,
      env: options.env,
      extendEnv: options.env === undefined,
      ...(options.input === undefined ? { stdin: 'ignore' } : { input: options.input }),
      timeout: options.timeoutMs,
      cancelSignal: options.signal,
      forceKillAfterDelay: 1000,
      maxBuffer: options.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES,
      buffer: { stdout: bufferStdout, stderr: true },
      encoding: 'buffer',
      stripFinalNewline: false,
      reject: false,
    }),
  };
}

async function finish(command: string, child: Awaited<ReturnType<typeof start>>, options: RunOptions) {
  const result = await child.subprocess;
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
