// The files of this folder are bundled apart, copied into a run's scratch folder and loaded by the project's own
// processes. They import nothing else of ours, and whatever goes wrong in them must not disturb the run.
import fs from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { RunnerEvent } from '../events.ts';
import type { Gap, Test } from '../test-list.ts';
import { additions, isPathList, layOut } from './scratch.ts';

/** Far more than is shown, so that a secret is redacted whole before the message is cut to size. */
const MESSAGE_CHARS = 16_000;
// Taken now, since a test may mock them.
const { openSync, readFileSync, writeSync } = fs;

export const SCRATCH = dirname(import.meta.dirname);

export type Recorder = ReturnType<typeof startList>;
export type Result = Omit<Extract<RunnerEvent, { event: 'test' }>, 'event'>;

/** Each event is on disk at once, so that a crash loses none. A list that is never ended counts as cut short. */
export function startList(runner: Test['runner'], file?: string) {
  leaveChildrenAlone();
  const path = join(layOut(SCRATCH).events, `${Date.now()}-${process.pid}.jsonl`);
  const output = quietly(() => openSync(path, 'a'));
  const write = (event: RunnerEvent) => output && quietly(() => writeSync(output, `${JSON.stringify(event)}\n`));
  write({ event: 'start', runner, cwd: process.cwd(), file });
  return {
    test: (test: Result) => write({ event: 'test', ...test, message: test.message?.slice(0, MESSAGE_CHARS) }),
    gap: (kind: Gap['kind'], message: string, file?: string) =>
      write({ event: 'gap', kind, file, message: message.slice(0, MESSAGE_CHARS) }),
    end: () => write({ event: 'end' }),
  };
}

/** A runner that a test starts is that test's business, and may be meant to fail. */
export function leaveChildrenAlone(): void {
  for (const [variable, ours] of Object.entries(additions(SCRATCH))) withdraw(variable, ours);
}

export function withdraw(variable: string, ours: string): void {
  const value = process.env[variable];
  if (!value?.includes(ours)) return;
  const entries = value.split(delimiter).filter((entry) => entry !== ours);
  const rest = isPathList(variable) ? entries.join(delimiter) : value.replaceAll(ours, '').trim();
  if (rest) process.env[variable] = rest;
  else delete process.env[variable];
}

/** The absolute paths of the files that are to be run again, unless everything is. */
export function onlyFiles(): string[] | undefined {
  return quietly(() => JSON.parse(readFileSync(layOut(SCRATCH).only, 'utf8')));
}

export function quietly<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function asPath(location: string): string {
  return location.startsWith('file:') ? fileURLToPath(location) : location;
}

/** Whatever a test threw, as a runner would print it. */
export function describeError(error: unknown): string {
  const { message, stack, diff }: { message?: unknown; stack?: unknown; diff?: unknown } = Object(error);
  if (typeof message !== 'string') return String(error);
  const trace = typeof stack === 'string' ? stack : '';
  return [trace.includes(message) ? '' : message, trace, typeof diff === 'string' ? diff : ''].join('\n').trim();
}
