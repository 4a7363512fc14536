import { readdirSync, readFileSync } from 'node:fs';
import type { ProcessId } from '../../ledger/common.ts';
import { hasCode, TriangleError } from '../base/errors.ts';
import { run } from './process.ts';

export interface ProcessRow extends ProcessId {
  parent: number;
  /** Its process group, where the system has them. */
  group?: number;
}

interface Platform {
  /** Live processes: the one with this pid, or all. A zombie is not alive. */
  rows(pid?: number): Promise<ProcessRow[]>;
  /** Those of `candidates` whose environment holds this `NAME=value`. */
  marked(marker: string, candidates: ProcessRow[]): Promise<ProcessRow[]>;
}

/**
 * Outside Linux, learning when a process started takes a program of its own. So for this long after we last asked, a
 * pid that is still in use counts as the same process.
 */
const IDENTITY_MS = process.platform === 'linux' ? 0 : 5000;
const identified = new Map<number, { started: string; at: number }>();

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return '';
    throw error;
  }
}

/** The flag of a kernel thread. They are skipped, being most of a quiet machine's processes and never ours. */
const KERNEL_THREAD = 0x200000;

let bootId: string | undefined;

const linux: Platform = {
  async rows(only) {
    // Start times count from boot, so they identify a process only together with the boot.
    bootId ??= readProc('sys/kernel/random/boot_id').slice(0, 8);
    const pids = only === undefined ? readdirSync('/proc').map(Number).filter(Boolean) : [only];
    return pids.flatMap((pid) => {
      const stat = readProc(`${pid}/stat`);
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      if (!stat || fields[0] === 'Z' || fields[0] === 'X' || Number(fields[6]) & KERNEL_THREAD) return [];
      return { pid, parent: Number(fields[1]), group: Number(fields[2]), started: `${bootId}:${fields[19]}` };
    });
  },
  marked: async (marker, candidates) => candidates.filter(({ pid }) => readProc(`${pid}/environ`).includes(marker)),
};

async function ps(...args: string[]): Promise<string[]> {
  return (await run('/bin/ps', args, { env: { LC_ALL: 'C', TZ: 'UTC' } })).stdout.split('\n');
}

const bsd: Platform = {
  async rows(only) {
    const lines = await ps(
      ...(only === undefined ? ['-A'] : ['-p', `${only}`]),
      '-o',
      'pid=,ppid=,pgid=,stat=,lstart=',
    );
    requireListing(lines.join(''), only);
    return lines.flatMap((line) => {
      const [pid, parent, group, state, ...started] = line.trim().split(/\s+/);
      if (!state || state.startsWith('Z')) return [];
      return { pid: Number(pid), parent: Number(parent), group: Number(group), started: started.join(' ') };
    });
  },
  async marked(marker, candidates) {
    const lines = await ps('-AEww', '-o', 'pid=,command=');
    const pids = lines.filter((line) => line.includes(marker)).map((line) => Number.parseInt(line, 10));
    return candidates.filter(({ pid }) => pids.includes(pid));
  },
};

const windows: Platform = {
  async rows(only) {
    const query = `Get-CimInstance Win32_Process ${only === undefined ? '' : `-Filter 'ProcessId=${only}'`}`;
    const format = `'{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc()`;
    const { stdout } = await run('powershell.exe', ['-NoProfile', '-Command', `${query} | % { ${format} }`]);
    requireListing(stdout, only);
    const rows = stdout.split('\n').flatMap((line) => {
      const [pid, parent, started] = line.trim().split(' ');
      return started ? { pid: Number(pid), parent: Number(parent), started } : [];
    });
    // Windows keeps a dead parent's pid on its children. A process that is younger than the child has only reused it.
    const startOf = new Map(rows.map(({ pid, started }) => [pid, started]));
    return rows.map((row) => ((startOf.get(row.parent) ?? '') > row.started ? { ...row, parent: 0 } : row));
  },
  marked: async () => [],
};

export const processTable = process.platform === 'linux' ? linux : process.platform === 'win32' ? windows : bsd;

export async function identify(pid: number): Promise<ProcessId | undefined> {
  const known = identified.get(pid);
  identified.delete(pid);
  if (!isTaken(pid)) return undefined;
  const isFresh = known && Date.now() - known.at < IDENTITY_MS;
  const started = isFresh ? known.started : (await processTable.rows(pid))[0]?.started;
  if (started === undefined) return undefined;
  if (IDENTITY_MS > 0) identified.set(pid, isFresh ? known : { started, at: Date.now() });
  return { pid, started };
}

export function isSameProcess(a: ProcessId | undefined, b: ProcessId | undefined): boolean {
  return a !== undefined && a.pid === b?.pid && a.started === b.started;
}

export async function isAlive(id: ProcessId): Promise<boolean> {
  return id.pid > 0 && isSameProcess(id, await identify(id.pid));
}

export function isTaken(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, 'ESRCH');
  }
}

/** A listing that has failed must not read as a death, or a job would get a second supervisor. */
function requireListing(output: string, only: number | undefined): void {
  if (output.trim() || (only !== undefined && !isTaken(only))) return;
  throw new TriangleError(
    'no_process_list',
    'The system did not list its processes. Check that ps or PowerShell runs.',
  );
}
