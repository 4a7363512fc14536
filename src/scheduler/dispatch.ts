import type { LaunchSettings } from '../../ledger/common.ts';
import type { LedgerRecord, Patch } from '../../ledger/store.ts';
import { isOver } from '../../ledger/task.ts';
import { jobFolder } from '../base/home.ts';
import { transition } from '../core/transition.ts';
import { startDetached } from '../system/detached.ts';
import { mirrorVariables } from '../system/environment.ts';
import { identify } from '../system/process-table.ts';
import type { Runtime } from '../system/runtime.ts';
import { endRuns } from '../system/spooled-run.ts';
import { announce, NOTIFIER_MARK } from './announce.ts';
import { isHeld, leaseFor } from './lease.ts';
import { isInsideWorker, mayStart, missingKeys, scheduledHere } from './queue.ts';
import {
  dependencyFailed,
  giveUp,
  hasWorkLeft,
  MAX_STARTS,
  notLanded,
  supervisorProgram,
  takeOver,
} from './takeover.ts';

/** The passes of one process run one after another, or two of them would start a supervisor for the same job. */
const turns = new WeakMap<Runtime, Promise<void>>();

/**
 * Gives a supervisor to every job that needs one and may have one: queued jobs while slots are free, and jobs whose
 * supervisor has died. With `onlyId`, it looks at no other job. It never fails its caller; the next call tries again.
 */
export function dispatch(runtime: Runtime, onlyId?: string): Promise<void> {
  const turn = (turns.get(runtime) ?? Promise.resolve())
    .then(() => startWhatMay(runtime, onlyId))
    .catch((err) => runtime.log('warn', 'could not start the queued jobs', { err }));
  turns.set(runtime, turn);
  return turn;
}

async function startWhatMay(runtime: Runtime, onlyId?: string): Promise<void> {
  // A slow notify command is ended with all that it has started, so that must not include a job.
  if (isInsideWorker(runtime.env) || runtime.env[NOTIFIER_MARK]) return;
  const read = async () => scheduledHere(runtime, await runtime.store.running(runtime.team && 'handoff'));
  let running = await read();
  // One that goes last may start only once the others of its lane have been seen to.
  const isLast = ({ supervision }: LedgerRecord) => Number(supervision?.goesLast === true);
  const inOrder = running.toSorted((a, b) => isLast(a) - isLast(b));
  for (const id of onlyId ? [onlyId] : inOrder.map((record) => record.id)) {
    const record = running.find((each) => each.id === id);
    if (record && (await attend(runtime, record, running))) running = await read();
  }
  await announce(runtime, running);
}

/** Does what one job needs next. True when it may have changed the record. */
async function attend(runtime: Runtime, record: LedgerRecord, running: LedgerRecord[]): Promise<boolean> {
  const { supervision } = record;
  if (!supervision || (supervision.owner && (await isHeld(supervision.owner)))) return false;
  const lapsed = supervision.owner;
  const change = (decide: (current: LedgerRecord, others: () => LedgerRecord[]) => Patch | undefined) =>
    runtime.store.update(record.id, (current, others) =>
      current.epoch === record.epoch ? decide(current, others) : undefined,
    );
  const changeIfFree = (decide: (current: LedgerRecord) => Patch | undefined) =>
    change((current, others) =>
      mayStart(current, scheduledHere(runtime, others()), lapsed) ? decide(current) : undefined,
    );
  const endAgents = () => endRuns(jobFolder(runtime.paths.spool, record.id));

  const awaited = await notLanded(runtime, supervision.after);
  const lost = awaited.find(({ status }) => isOver(status));
  const missing = hasWorkLeft(record) ? missingKeys(record, runtime.env) : [];
  const isParkedAlready = missing.length > 0 && supervision.resumeStatus !== undefined;

  if (lost) {
    await change((current) => dependencyFailed(current, lost));
  } else if (awaited.length > 0 || !mayStart(record, running, lapsed) || isParkedAlready) {
    return false;
  } else if (missing.length > 0) {
    const parked = await changeIfFree((current) => waitForKeys(current, missing));
    // Nobody would keep a surviving agent's deadline, and without its keys we could not redact what it prints.
    if (lapsed && parked.supervision?.resumeStatus) await endAgents();
  } else if (isOutOfStarts(record)) {
    await endAgents();
    // Another process may have given up first, and left the job to be tidied.
    await changeIfFree((current) => (isOutOfStarts(current) ? giveUp(current) : undefined));
  } else {
    // It is started before it is recorded, and claims the job itself, so our death in between loses nothing.
    const owner = leaseFor(await startSupervisor(runtime, record.id, supervision));
    await changeIfFree((current) => takeOver(current, owner));
  }
  return true;
}

const isOutOfStarts = ({ supervision }: LedgerRecord) => (supervision?.starts ?? 0) >= MAX_STARTS;

function waitForKeys(record: LedgerRecord, missing: string[]): Patch | undefined {
  const { status, supervision } = record;
  if (!supervision || supervision.resumeStatus) return undefined;
  const detail = `It needs ${missing.join(', ')}, which the process that tried to start it lacks or has another value for.`;
  const waiting = { supervision: { ...supervision, owner: undefined, resumeStatus: status } };
  if (record.kind === 'task') return { ...transition(record, { type: 'keys_missing', detail }), ...waiting };
  return { status: 'NEEDS_INPUT', reason: 'auth', detail, ...waiting };
}

async function startSupervisor(runtime: Runtime, id: string, { environment, keys }: LaunchSettings) {
  // The mirrors of whoever happens to start the job may be another project's.
  const foreign = mirrorVariables(runtime.env).filter((name) => !keys.includes(name));
  const pinned = { ...Object.fromEntries(foreign.map((name) => [name, ''])), ...environment };
  const overrides = Object.fromEntries(Object.entries(pinned).map(([name, value]) => [name, value || undefined]));
  const { pid } = await startDetached(supervisorProgram({ ...runtime, env: { ...runtime.env, ...overrides } }, id));
  return (await identify(pid)) ?? { pid, started: 'gone' };
}
