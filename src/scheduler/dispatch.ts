import type { LaunchSettings, ProcessId } from '../../ledger/common.ts';
import { awaitsReport } from '../../ledger/handoff.ts';
import type { LedgerRecord, Patch } from '../../ledger/store.ts';
import { isOver, isRunningStatus, type TaskReason } from '../../ledger/task.ts';
import { jobFolder } from '../base/home.ts';
import { ownProgram } from '../base/install.ts';
import { transition } from '../core/transition.ts';
import { startDetached } from '../system/detached.ts';
import { mirrorVariables } from '../system/environment.ts';
import { identify, isAlive, isSameProcess } from '../system/process-table.ts';
import type { Runtime } from '../system/runtime.ts';
import { endRuns } from '../system/spooled-run.ts';
import { helperMark } from './orphans.ts';
import { isInsideWorker, mayStart, missingKeys } from './queue.ts';

/** Supervisors in a row that die, or never start, while the job's status stays the same. */
const MAX_STARTS = 20;

/** A supervisor mostly waits, so it trades speed for memory. */
const NODE_FLAGS = ['--max-semi-space-size=1', '--no-opt', '--no-sparkplug', '--single-threaded-gc'];

const turns = new WeakMap<Runtime, Promise<void>>();

/**
 * Gives a supervisor to every job that needs one and may have one: queued jobs while slots are free, and jobs whose
 * supervisor has died. It never fails its caller; the next call tries again.
 */
export function dispatch(runtime: Runtime): Promise<void> {
  const turn = (turns.get(runtime) ?? Promise.resolve())
    .then(() => startWhatMay(runtime))
    .catch((err) => runtime.log('warn', 'could not start the queued jobs', { err }));
  turns.set(runtime, turn);
  return turn;
}

async function startWhatMay(runtime: Runtime): Promise<void> {
  if (isInsideWorker(runtime.env)) return;
  let running = await runtime.store.running();
  for (const { id } of running) {
    const record = running.find((each) => each.id === id);
    if (record && (await attend(runtime, record, running))) running = await runtime.store.running();
  }
}

/** True when it changed the record. */
async function attend(runtime: Runtime, record: LedgerRecord, running: LedgerRecord[]): Promise<boolean> {
  const { supervision } = record;
  if (!supervision || (supervision.owner && (await isAlive(supervision.owner)))) return false;
  const dead = supervision.owner;
  const change = (decide: (current: LedgerRecord, others: () => LedgerRecord[]) => Patch | undefined) =>
    runtime.store
      .update(record.id, (current, others) => (current.epoch === record.epoch ? decide(current, others) : undefined))
      .then(() => true);

  if (supervision.after?.length) {
    const awaited = (await runtime.store.getMany(supervision.after)).filter(({ status }) => status !== 'LANDED');
    const lost = awaited.find(({ status }) => isOver(status));
    if (lost) {
      const detail = `It was to start once ${lost.id} had landed, which is ${lost.status}.`;
      return change((current) => ({ ...failed(current, 'dependency_failed', detail), supervision: undefined }));
    }
    if (awaited.length > 0) return false;
  }
  if (!mayStart(record, running, dead)) return false;

  const missing = hasWorkLeft(record) ? missingKeys(record, runtime.env) : [];
  if (missing.length > 0) {
    if (supervision.resumeStatus) return false;
    await change((current, others) => (mayStart(current, others(), dead) ? waitForKeys(current, missing) : undefined));
    // Nobody would keep a surviving agent's deadline, and without its keys we could not redact what it prints.
    const isParked = (await runtime.store.get(record.id))?.supervision?.resumeStatus;
    if (dead && isParked) await endRuns(jobFolder(runtime.paths.spool, record.id));
    return true;
  }
  if ((supervision.starts ?? 0) >= MAX_STARTS) {
    await endRuns(jobFolder(runtime.paths.spool, record.id));
    if (!hasWorkLeft(record)) return change(() => ({ supervision: undefined }));
    // A task may have work to save and a handoff to close, so tidying up gets tries of its own.
    const tidying = record.kind === 'task' ? { ...supervision, starts: 0 } : undefined;
    const detail = 'Its supervisor could not be started, or kept dying. Run `dev-triangle doctor`.';
    return change((current) => ({ ...failed(current, 'worker_failed', detail), supervision: tidying }));
  }

  // Started before it is recorded, and it claims the job itself, so our death in between loses nothing.
  const owner = await startSupervisor(runtime, record.id, supervision);
  return change((current, others) => (mayStart(current, others(), dead) ? takeOver(current, owner) : undefined));
}

/** The fields that make `owner` the job's supervisor, and end a wait for keys. */
export function takeOver(record: LedgerRecord, owner: ProcessId): Patch {
  if (!record.supervision) return {};
  const { resumeStatus, ...supervision } = record.supervision;
  const resumed = resumeStatus && record.status === 'NEEDS_INPUT' ? withKeys(record, resumeStatus) : {};
  const starts = (supervision.starts ?? 0) + (isSameProcess(supervision.owner, owner) ? 0 : 1);
  return { ...resumed, supervision: { ...supervision, owner, starts } };
}

/** False when only the tidying up remains. */
function hasWorkLeft(record: LedgerRecord): boolean {
  if (record.kind === 'handoff') return awaitsReport(record);
  return isRunningStatus(record.status) || record.supervision?.resumeStatus !== undefined;
}

function waitForKeys(record: LedgerRecord, missing: string[]): Patch | undefined {
  const { status, supervision } = record;
  if (!supervision || supervision.resumeStatus) return undefined;
  const detail = `It needs ${missing.join(', ')}, which the process that tried to start it lacks or has another value for.`;
  const waiting = { supervision: { ...supervision, owner: undefined, resumeStatus: status } };
  if (record.kind === 'task') return { ...transition(record, { type: 'keys_missing', detail }), ...waiting };
  return { status: 'NEEDS_INPUT', reason: 'auth', detail, ...waiting };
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

async function startSupervisor({ env, paths }: Runtime, id: string, { environment, keys }: LaunchSettings) {
  const { command, args } = ownProgram('supervisor', id);
  // The mirrors of whoever happens to start the job may be another project's.
  const foreign = mirrorVariables(env).filter((name) => !keys.includes(name));
  const pinned = { ...Object.fromEntries(foreign.map((name) => [name, ''])), ...environment };
  const overrides = Object.fromEntries(Object.entries(pinned).map(([name, value]) => [name, value || undefined]));
  const { pid } = await startDetached({
    command,
    args: [...NODE_FLAGS, ...args],
    cwd: paths.home,
    env: { ...env, ...overrides, DEV_TRIANGLE_HOME: paths.home, ...helperMark(id) },
  });
  return (await identify(pid)) ?? { pid, started: 'gone' };
}
