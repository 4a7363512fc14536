import * as z from 'zod';
import { withNote } from '../../../ledger/common.ts';
import { requireAs, updateAs } from '../../../ledger/store.ts';
import { isRunningStatus, type Landing, type TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { type Arguments, type Caller, parseArguments } from '../../base/tool.ts';
import { findSuite } from '../../checks/suites/suite.ts';
import type { TaskEvent } from '../../core/events.ts';
import { requireAccepted, requireAction } from '../../core/guards.ts';
import { queueOf } from '../../core/landing.ts';
import { resultOf } from '../../core/rounds.ts';
import { riskKindsOf } from '../../core/standing.ts';
import { transition } from '../../core/transition.ts';
import { enqueue, refuseInsideWorker } from '../../scheduler/queue.ts';
import { submit } from '../../scheduler/scheduler.ts';
import { waitUntil } from '../../scheduler/wait-until.ts';
import { findProgram } from '../../system/process.ts';
import type { Runtime } from '../../system/runtime.ts';
import { refuseToLeaveEdits } from '../by-hand/edits.ts';
import { renewedSettings } from '../create.ts';
import { landOneInput } from '../input.ts';
import { requireRemote } from '../pull-request/head.ts';
import { requireStillLanded } from './still-landed.ts';

/** Asks for the landing and waits up to `waitSec` for it. Asking again is harmless. */
export async function landTask(
  runtime: Runtime,
  given: Arguments<typeof landOneInput>,
  waitSec: number,
  caller: Partial<Caller> = {},
): Promise<TaskRecord> {
  refuseInsideWorker(runtime.env);
  const { jobId, acceptRisks = [], message, ...wish } = parseArguments('task_land', z.object(landOneInput), given);
  const read = () => requireAs(runtime.store, 'task', jobId);
  await submit(runtime, await prepareLanding(runtime, await read(), { type: 'land', acceptRisks, ...wish }, message));

  const { value: task } = await waitUntil(runtime, waitSec, caller, async () => {
    const value = await read();
    return { value, done: !isRunningStatus(value.status), progress: `${jobId} is ${value.status}` };
  });
  const problem = task.landing?.problem;
  if (problem) throw new TriangleError('landing_failed', `${jobId} did not land. ${problem}`);
  return task;
}

/** Does what is slow about a request to land, and returns the write that makes it. Either throws a refusal. */
export async function prepareLanding(
  runtime: Runtime,
  seen: TaskRecord,
  event: TaskEvent & { type: 'land' },
  commitMessage?: string,
) {
  if (seen.status === 'LANDED') {
    await runtime.team?.fetchWork(seen);
    await requireStillLanded(seen);
  }
  if (!wasAskedAlready(seen)) {
    requireAction(seen, 'land', event);
    requireAccepted(seen, event.acceptRisks);
    await requireMeans(runtime, seen, event.mode);
    await refuseToLeaveEdits(runtime, seen);
  }
  const settings = await renewedSettings(runtime, seen);
  // No agent runs in a landing, so it needs only the variables that the checks see.
  const suite = seen.base ? await findSuite(seen.repoPath, seen.base, seen.suite).catch(() => undefined) : undefined;
  const keys = settings.keys.filter((name) => suite?.env.includes(name) || seen.checkKeys?.includes(name));

  return () =>
    updateAs(runtime.store, 'task', seen.id, (task) => {
      if (wasAskedAlready(task)) return undefined;
      // A pull request's commit from an earlier try has the earlier message, and can simply be made again.
      const isReworded = task.landing?.mode === 'pr' && commitMessage !== task.commitMessage;
      const landing = transition(isReworded ? { ...task, landing: undefined } : task, event);
      const risks = riskKindsOf(task).join(', ');
      return {
        ...landing,
        commitMessage,
        ...enqueue(task, { ...settings, keys }, queueOf({ ...task, ...landing })),
        ...(risks && withNote(task, `Accepted for tree ${resultOf(task).change?.tree}: ${risks}.`)),
      };
    });
}

/** Throws if a landing of this mode could not be done from here. */
export async function requireMeans(
  { env, team }: Runtime,
  task: Pick<TaskRecord, 'repoPath' | 'branch'>,
  mode: Landing['mode'],
) {
  // In a team, it is a runner that pushes and has gh.
  if (mode === 'merge' || team) return;
  await requireRemote(task);
  if (await findProgram('gh', env)) return;
  throw new TriangleError(
    'program_not_found',
    'gh was not found. Install the GitHub CLI, or land it without a pull request.',
  );
}

function wasAskedAlready({ status, supervision }: TaskRecord): boolean {
  return ['LANDING', 'LANDED', 'PR_OPENED'].includes(supervision?.resumeStatus ?? status);
}
