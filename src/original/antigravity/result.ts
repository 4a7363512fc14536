import { rm } from 'node:fs/promises';
import { basename } from 'node:path';
import { findHandoff } from '../../../ledger/find-handoff.ts';
import type { HandoffRecord } from '../../../ledger/handoff.ts';
import { resultView, submitReport } from '../../../ledger/mailbox.ts';
import { handoffStatus, type Submission } from '../../../ledger/report.ts';
import { isFinished, parseResult } from '../../../ledger/result-file.ts';
import { RESULT_MARKER } from '../../../ledger/result-marker.ts';
import { chooseResultPath, mailboxPath, resultPathOf } from '../../../ledger/result-path.ts';
import { ResultSlot } from '../../../ledger/result-slot.ts';
import { recordView } from '../../../ledger/view.ts';
import { callWaitSec } from '../../base/call-wait.ts';
import { TriangleError } from '../../base/errors.ts';
import type { Caller } from '../../base/tool.ts';
import { currentHandoff, waitForHandoff } from '../../handoffs/follow.ts';
import { refuseTaskHandoff } from '../../handoffs/queue.ts';
import { waitUntil } from '../../scheduler/wait-until.ts';
import type { Runtime } from '../../system/runtime.ts';
import type { Parsed, resultInput } from './input.ts';

export async function fetchResult(runtime: Runtime, args: Parsed<typeof resultInput>, caller: Caller) {
  const { store, paths } = runtime;
  const waitSec = callWaitSec(runtime.env, args.waitTimeoutSec);
  const path = args.resultPath && (await mailboxPath(paths, args.resultPath));
  const found = args.handoff ? await findHandoff(store, args.handoff) : path ? await ownerOf(runtime, path) : undefined;
  if (path && (!found || path !== (await resultPathOf(paths, found)))) {
    return fetchLooseFile(runtime, path, waitSec, caller);
  }
  if (!found) throw new TriangleError('invalid_arguments', 'Give handoff or resultPath.');

  await currentHandoff(runtime, found.id);
  const { value: handoff } = await waitForHandoff(runtime, found.id, waitSec, caller);
  return { handoff: recordView(handoff), status: handoff.status, result: await resultView(runtime, handoff) };
}

/** Records a report that the orchestrator gives by hand. A task's handoff refuses it: only its verifier may judge. */
export async function submitResult(runtime: Runtime, { handoff: reference, resultPath, ...report }: Submission) {
  const found = await findHandoff(runtime.store, reference);
  refuseTaskHandoff(found);
  const path = await chooseResultPath(runtime.paths, found, resultPath, true);
  const answer = await submitReport(runtime, found, report, path);
  // The team has it now. A copy that stayed here would pass for the report of the handoff's next run.
  if (found.madeElsewhere) await rm(path, { force: true });
  return answer;
}

async function ownerOf({ store }: Runtime, path: string): Promise<HandoffRecord | undefined> {
  const named = await store.get(basename(path).replace(/-result\.md$/, ''));
  if (named?.kind === 'handoff') return named;
  const recent = await store.getMany((await store.list({ kinds: ['handoff'], limit: 200 })).map(({ id }) => id));
  return recent.filter((record) => record.kind === 'handoff').find(({ resultPath }) => resultPath === path);
}

/** Reads a file in the results folder that belongs to no handoff, and so changes no record. */
async function fetchLooseFile(runtime: Runtime, path: string, waitSec: number, caller: Caller) {
  const slot = await ResultSlot.at(runtime, path);
  const { value: content, timedOut } = await waitUntil(runtime, waitSec, caller, async () => {
    const text = (await slot.read()) ?? '';
    return { value: text, done: isFinished(text), progress: `Waiting for ${path}` };
  });
  const status = timedOut ? 'AWAITING_RESULT' : handoffStatus(parseResult(content).status);
  return { handoff: null, status, result: { ready: !timedOut, path, content, marker: RESULT_MARKER } };
}
