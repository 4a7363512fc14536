import { awaitsReport, type HandoffRecord } from '../../ledger/handoff.ts';
import { requireAs } from '../../ledger/store.ts';
import type { Caller } from '../base/tool.ts';
import { missingKeys } from '../scheduler/queue.ts';
import { catchUp } from '../scheduler/scheduler.ts';
import { waitUntil } from '../scheduler/wait-until.ts';
import type { Runtime } from '../system/runtime.ts';

/** Whether waiting any longer is pointless: there is a report, the run is over, or it lacks a key that we lack too. */
export function isHandoffSettled({ env }: Runtime, handoff: HandoffRecord): boolean {
  if (handoff.supervision?.resumeStatus && missingKeys(handoff, env).length > 0) return true;
  return !awaitsReport(handoff);
}

export function waitForHandoff(runtime: Runtime, id: string, timeoutSec: number, caller: Caller) {
  const look = async () => {
    const handoff = await requireAs(runtime.store, 'handoff', id);
    return { value: handoff, done: isHandoffSettled(runtime, handoff), progress: `${id} is ${handoff.status}` };
  };
  return waitUntil(runtime, timeoutSec, caller, look, [id]);
}

export async function currentHandoff(runtime: Runtime, id: string): Promise<HandoffRecord> {
  await catchUp(runtime, [id]);
  return requireAs(runtime.store, 'handoff', id);
}
