import * as z from 'zod';
import { withNote } from '../../../ledger/common.ts';
import { asKind, requireRecord, updateAs } from '../../../ledger/store.ts';
import { isRunningStatus, type TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { type Arguments, type Caller, parseArguments } from '../../base/tool.ts';
import { findSuite } from '../../checks/suites/suite.ts';
import { requireAccepted, requireAction } from '../../core/guards.ts';
import { resultOf } from '../../core/rounds.ts';
import { riskKindsOf } from '../../core/standing.ts';
import { transition } from '../../core/transition.ts';
import { enqueue, refuseInsideWorker } from '../../scheduler/queue.ts';
import { waitUntil } from '../../scheduler/wait-until.ts';
import { findProgram } from '../../system/process.ts';
import type { Runtime } from '../../system/runtime.ts';
import { renewedSettings } from '../create.ts';
import { landInput } from '../input.ts';
import { requireRemote } from './pull-request.ts';
import { requireStillLanded } from './still-landed.ts';

/** Asks for the landing and waits up to `waitSec` for it. Asking again is harmless. */
export async function landTask(
  runtime: Runtime,
  given: Arguments<typeof landInput>,
  waitSec: number,
  caller: Partial<Caller> = {},
): Promise<TaskRecord> {
  refuseInsideWorker(runtime.env);
  const { jobId, mode, tree, acceptRisks = [] } = parseArguments('task_land', z.object(landInput), given);
  const { store } = runtime;
  const read = async () => asKind('task', await requireRecord(store, jobId));
  const seen = await read();
  if (seen.status === 'LANDED') await requireStillLanded(seen);
  if (mode === 'pr' && !wasAskedAlready(seen)) {
    requireAction(seen, 'land', { tree });
    requireAccepted(seen, acceptRisks);
    await requireRemote(seen);
    if (!(await findProgram('gh', runtime.env))) {
      const problem = 'gh was not found. Install the GitHub CLI, or land it without a pull request.';
      throw new TriangleError('program_not_found', problem);
    }
  }
  const settings = await renewedSettings(runtime, seen);
  // No agent runs in a landing, so it needs only the variables that the checks see.
  const suite = seen.base ? await findSuite(seen.repoPath, seen.base, seen.suite).catch(() => undefined) : undefined;
  const keys = settings.keys.filter((name) => suite?.env.includes(name));

  await updateAs(store, 'task', jobId, (task) => {
    if (wasAskedAlready(task)) return undefined;
    const risks = riskKindsOf(task).join(', ');
    return {
      ...transition(task, { type: 'land', mode, tree, acceptRisks }),
      ...enqueue(task, { ...settings, keys }, { lane: `land ${task.repoPath}` }),
      ...(risks && withNote(task, `Accepted for tree ${resultOf(task).change?.tree}: ${risks}.`)),
    };
  });

  const { value: task } = await waitUntil(runtime, waitSec, caller, async () => {
    const value = await read();
    return { value, done: !isRunningStatus(value.status), progress: `${jobId} is ${value.status}` };
  });
  const problem = task.landing?.problem;
  if (problem) throw new TriangleError('landing_failed', `${jobId} did not land. ${problem}`);
  return task;
}

function wasAskedAlready({ status, supervision }: TaskRecord): boolean {
  return ['LANDING', 'LANDED', 'PR_OPENED'].includes(supervision?.resumeStatus ?? status);
}
