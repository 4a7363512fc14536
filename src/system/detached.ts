import { type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { messageOf, TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';

export interface Program {
  command: string;
  args: readonly string[];
  cwd: string;
  /** The whole environment. */
  env: Env;
  /** On Windows, pass `args` as they are: cmd.exe has quoting rules of its own. */
  verbatim?: boolean;
}

interface Detached {
  pid: number;
  /** Lets a program that waits on descriptor 3 go on, or ends it. */
  release(go: boolean): void;
}

/** Starts a program that outlives us, and returns the pipe to its stdin. No other program of ours inherits that. */
export async function startWithPipe({ command, args, cwd, env }: Program): Promise<Writable> {
  const child = spawn(command, args, {
    cwd,
    env,
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    windowsHide: true,
  });
  await once(child, 'spawn');
  child.unref();
  return child.stdin.on('error', () => {});
}

export interface Watched {
  ended: Promise<unknown>;
  end(): void;
}

/** Starts a program of our own that a signal to our terminal does not reach. We stay until it has ended. */
export async function startWatched({ command, args, cwd, env }: Program): Promise<Watched> {
  const child = spawn(command, args, { cwd, env, stdio: 'ignore', detached: true, windowsHide: true });
  const ended = new Promise((resolve) => child.once('exit', resolve));
  await once(child, 'spawn');
  return { ended, end: () => child.kill() };
}

/**
 * Starts a program that outlives us, as the leader of its own process group. With `spool`, its standard streams are
 * the files of those names in that folder; without, it has none and we do not wait for it. Any program but one
 * of our own has to be `wrapped` first.
 */
export async function startDetached(
  { command, args, cwd, env }: Program,
  spool?: { folder: string; onExit(code: number | undefined): void },
): Promise<Detached> {
  const open = (name: string, flags: string) => (spool ? [openSync(join(spool.folder, name), flags, 0o600)] : []);
  const files = [...open('stdin', 'r'), ...open('stdout', 'a'), ...open('stderr', 'a')];
  try {
    const stdio: SpawnOptions['stdio'] = spool ? [...files, 'pipe'] : 'ignore';
    const child = spawn(command, args, { cwd, env, stdio, detached: true, windowsHide: true });
    child.once('exit', (code) => spool?.onExit(code ?? undefined));
    if (child.pid === undefined) throw (await once(child, 'error'))[0];
    if (!spool) child.unref();
    const gate = child.stdio[3]?.on('error', () => {});
    return {
      pid: child.pid,
      release(go) {
        if (!go) child.kill('SIGKILL');
        if (gate instanceof Writable) gate.end(go ? '\n' : '', () => gate.destroy());
      },
    };
  } catch (cause) {
    const problem = `A program could not be started in ${cwd} (${messageOf(cause)})`;
    throw new TriangleError('start_failed', `${problem}. Check that the folder and the program exist.`, { cause });
  } finally {
    for (const file of files) closeSync(file);
  }
}
