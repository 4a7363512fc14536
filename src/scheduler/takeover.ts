import type { Lease } from '../../ledger/common.ts';
import { awaitsReport } from '../../ledger/handoff.ts';
import type { LedgerRecord, Patch } from '../../ledger/store.ts';
import { isRunningStatus, type TaskReason } from '../../ledger/task.ts';
import { ownProgram } from '../base/install.ts';
import { brokenOff } from '../core/broken-off.ts';
import { transition } from '../core/transition.ts';
import type { Program } from '../system/detached.ts';
import { isSameProcess } from '../system/process-table.ts';
import type { Runtime } from '../system/runtime.ts';
import { helperMark } from './orphans.ts';

// What it takes to give a job a supervisor, or to end one that cannot have any: on one machine and in a team alike.

/** A job fails once this many supervisors in a row have died, or never started, without changing its status. */
export const MAX_STARTS = 20;

/** A supervisor mostly waits, so it trades speed for memory. */
const NODE_FLAGS = ['--max-semi-space-size=1', '--no-opt', '--no-sparkplug', '--single-threaded-gc'];

export function supervisorProgram({ env, paths, team }: Runtime, id: string, ...more: string[]): Program {
  const { command, args } = ownProgram(team ? 'team-supervisor' : 'supervisor', id, ...more);
  const own = { ...env, DEV_TRIANGLE_HOME: paths.home, ...helperMark(id) };
  return { command, args: [...NODE_FLAGS, ...args], cwd: paths.home, env: own };
}

export async function notLanded({ store }: Runtime, ids: string[] = []): Promise<LedgerRecord[]> {
  return ids.length === 0 ? [] : (await store.getMany(ids)).filter(({ status }) => status !== 'LANDED');
}

export function dependencyFailed(record: LedgerRecord, lost: LedgerRecord): Patch {
  const detail = `It was to start once ${lost.id} had landed, which is ${lost.status}.`;
  return { ...failed(record, 'dependency_failed', detail), supervision: undefined };
}

export function giveUp(record: LedgerRecord): Patch {
  if (!record.supervision || !hasWorkLeft(record)) return { supervision: undefined };
  const detail = 'Its supervisor could not be started, or kept dying. Run `dev-triangle doctor`.';
  if (record.kind !== 'task') return { ...failed(record, 'worker_failed', detail), supervision: undefined };
  const { task, event } = brokenOff(record, detail);
  // A task may have work to save and a handoff to close, so tidying up gets tries of its own.
  return { ...transition(task, event), supervision: { ...record.supervision, starts: 0 } };
}

/** The fields that make `owner` the job's supervisor, and end a wait for keys. */
export function takeOver(record: LedgerRecord, owner: Lease): Patch {
  if (!record.supervision) return {};
  const { resumeStatus, ...supervision } = record.supervision;
  const resumed = resumeStatus && record.status === 'NEEDS_INPUT' ? withKeys(record, resumeStatus) : {};
  const starts = (supervision.starts ?? 0) + (isSameProcess(supervision.owner, owner) ? 0 : 1);
  return { ...resumed, supervision: { ...supervision, owner, starts } };
}

/** False when only the tidying up remains. */
export function hasWorkLeft(record: LedgerRecord): boolean {
  if (record.kind === 'handoff') return awaitsReport(record);
  return isRunningStatus(record.status) || record.supervision?.resumeStatus !== undefined;
}

function withKeys(record: LedgerRecord, status: string): Patch {
  return record.kind === 'task' && isRunningStatus(status)
    ? transition(record, { type: 'keys_found', status })
    : { status };
}

function failed(record: LedgerRecord, reason: TaskReason, detail: string): Patch {
  return record.kind === 'task'
    ? transition(record, { type: 'failed', reason, detail })
    : { status: 'FAILED', reason, detail };
}
