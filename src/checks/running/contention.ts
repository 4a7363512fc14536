import { readFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SuiteRun } from '../../../ledger/evidence.ts';
import { hasCode } from '../../base/errors.ts';
import { ifExists } from '../../base/files.ts';
import type { Checking } from './run-suite.ts';
import { inTurn } from './turns.ts';

const ADDRESS_IN_USE =
  /^.*(?:EADDRINUSE|AddrInUse|address (?:is )?already in use|port \d+ (?:is|was) (?:already )?in use|usage of each socket address).*$/gim;
const PORT_PATIENCE_MS = 60_000;
const POLL_MS = 250;

/**
 * Suites run side by side, and may trip over one another at a fixed port, a fixed path or a database. One that failed
 * in company, or that met a taken address, is run again alone, and only that run counts.
 * A run that `isMeantToFail` is repeated only for a taken address.
 */
export async function withoutContention<T extends { run: SuiteRun }>(
  { runtime, repoPath, suite, signal }: Checking,
  observe: () => Promise<T>,
  isMeantToFail = false,
): Promise<T> {
  // A run has its limit for the setup, and again for the checks.
  const turn = { paths: runtime.paths, repoPath, patienceMs: 2 * suite.timeoutSec * 1000, signal };
  const { result: first, hadCompany } = await inTurn({ ...turn, alone: false }, observe);
  const failed = first.run.outcome !== 'passed';
  if (!failed && !hadCompany) return first;
  // A run that passed without its port may have tested the other run's server.
  const clashes = await clashesOf(first.run);
  if (clashes.length === 0 && !(failed && hadCompany && !isMeantToFail)) return first;

  const { result: second } = await inTurn({ ...turn, alone: true }, async () => {
    await takenAmong(clashes, failed ? PORT_PATIENCE_MS : 0, signal);
    return observe();
  });
  const [port] = second.run.outcome === 'passed' ? [] : await takenAmong(await clashesOf(second.run), 0, signal);
  if (!port) return second;
  const detail = `The suite needs port ${port}, which another program holds. End that program, then check again.`;
  return { ...second, run: { ...second.run, outcome: 'could_not_check', detail } };
}

/** The lines in which a run says that an address was taken. */
async function clashesOf({ commands }: SuiteRun): Promise<string[]> {
  const logs = await Promise.all(commands.map(({ logPath }) => ifExists(readFile(logPath, 'utf8'))));
  return logs.flatMap((log) => log?.match(ADDRESS_IN_USE) ?? []);
}

/** The ports that those lines name and that are still taken, after waiting up to `patienceMs` for them. */
async function takenAmong(clashes: string[], patienceMs: number, signal?: AbortSignal): Promise<number[]> {
  const named = clashes.map((line) => /(?:[\]\w.:]:|\s:|port |', )(\d{4,5})\b(?![:.]\d)/i.exec(line)?.[1]);
  const ports = [...new Set(named.map(Number))].filter((port) => port < 2 ** 16);
  for (let waitedMs = 0; ; waitedMs += POLL_MS) {
    const isTaken = await Promise.all(ports.map(isListenedOn));
    const taken = ports.filter((_, index) => isTaken[index]);
    if (taken.length === 0 || waitedMs >= patienceMs) return taken;
    await sleep(POLL_MS, undefined, { signal });
  }
}

function isListenedOn(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', (error) => resolve(hasCode(error, 'EADDRINUSE')));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(false)));
  });
}
