import { once } from 'node:events';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { required } from '../base/errors.ts';
import { closeWhenDrained, contentOf } from './pipes.ts';

/** How long a program has to exit, once its input has ended and again after SIGTERM. */
const PATIENCE_MS = 3000;

interface Piped {
  stdin: Writable;
  /** Ends when the program has, though a child of its own may still hold the pipe. */
  stdout: Readable;
  /** Ends its input, and then the program if it stays. Gives the exit code as a shell would. */
  end(): Promise<number>;
}

/** Starts a program to talk to. It shares our folder, environment, stderr and process group. */
export async function startPiped(command: string, args: string[]): Promise<Piped> {
  const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'], windowsHide: true });
  const exited = new Promise<number>((resolve) => {
    child.once('exit', (code, signal) => {
      closeWhenDrained(child.stdout);
      resolve(signal ? 128 + constants.signals[signal] : (code ?? 1));
    });
  });
  await once(child, 'spawn');
  const stdin = required(child.stdin ?? undefined, 'stdin').on('error', () => {});
  return {
    stdin,
    stdout: contentOf(required(child.stdout ?? undefined, 'stdout')),
    async end() {
      stdin.end();
      for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
        if ((await Promise.race([exited, sleep(PATIENCE_MS)])) === undefined) child.kill(signal);
      }
      return exited;
    },
  };
}
