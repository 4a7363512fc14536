import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';

const NOT_STARTED = 127;

interface Reading {
  /** Takes each line of standard output, which then is not printed. */
  onLine(line: string): void;
  /** Sends standard error down the same pipe, which alone keeps the order of the two. */
  withErrors?: boolean;
}

/** Runs a program on our own streams, and gives its exit code as a shell would. */
export async function runReal(program: string, args: string[], reading?: Reading): Promise<number> {
  const [command, ...words] = reading?.withErrors ? joiningStreams([program, ...args]) : [program, ...args];
  const child = spawn(command ?? program, words, { stdio: ['inherit', reading ? 'pipe' : 'inherit', 'inherit'] });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal));
  if (reading && child.stdout) createInterface({ input: child.stdout, crlfDelay: Infinity }).on('line', reading.onLine);
  // A daemon that a test left behind may hold the pipe open for good.
  child.once('exit', () => setTimeout(() => child.stdout?.destroy(), 2000).unref());
  try {
    await once(child, 'close');
  } catch (error) {
    console.error(`${program}: ${error}`);
    return NOT_STARTED;
  }
  return child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'];
}

function joiningStreams(words: string[]): string[] {
  if (process.platform === 'win32') return ['cmd.exe', '/d', '/c', ...words, '2>&1'];
  return ['/bin/sh', '-c', 'exec "$@" 2>&1', 'sh', ...words];
}
