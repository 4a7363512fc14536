import { awaitsReport, type HandoffRecord } from '../../ledger/handoff.ts';
import { asKind } from '../../ledger/store.ts';
import type { Caller } from '../base/tool.ts';
import { dispatch } from '../scheduler/dispatch.ts';
import { missingKeys } from '../scheduler/queue.ts';
import { untilReleased } from '../scheduler/stop.ts';
import { waitUntil } from '../scheduler/wait-until.ts';
import { isAlive } from '../system/process-table.ts';
import type { Runtime } from '../system/runtime.ts';
import { isRunAlive } from '../system/spooled-run.ts';
import { handoffFiles } from './agent-run.ts';
import { readHandoff } from './read.ts';

const RECOVERY_SEC = 10;

/** Whether waiting any longer is pointless: there is a report, the run is over, or it lacks a key that we lack too. */
export function isHandoffSettled({ env }: Runtime, handoff: HandoffRecord): boolean {
  if (handoff.supervision?.resumeStatus && missingKeys(handoff, env).length > 0) return true;
  return !awaitsReport(handoff);
}

export function waitForHandoff(runtime: Runtime, id: string, timeoutSec: number, caller: Caller) {
  return waitUntil(runtime, timeoutSec, caller, async () => {
    const handoff = await readHandoff(runtime, id);
    return { value: handoff, done: isHandoffSettled(runtime, handoff), progress: `${id} is ${handoff.status}` };
  });
}

/** The handoff as it truly stands: one whose agent and supervisor have both died does not read as running. */
export async function currentHandoff(runtime: Runtime, id: string): Promise<HandoffRecord> {
  const handoff = await readHandoff(runtime, id);
  const owner = handoff.supervision?.owner;
  const isAbandoned =
    owner &&
    handoff.lastRun &&
    !(await isAlive(owner)) &&
    !(await isRunAlive(handoffFiles(runtime.paths, handoff).spool));
  if (isAbandoned) return asKind('handoff', await untilReleased(runtime, id, RECOVERY_SEC));
  await dispatch(runtime);
  return handoff.supervision ? readHandoff(runtime, id) : handoff;
}
