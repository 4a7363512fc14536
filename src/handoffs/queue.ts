import { stat } from 'node:fs/promises';
import { awaitsReport, type HandoffLaunch, type HandoffRecord } from '../../ledger/handoff.ts';
import { setResultAside } from '../../ledger/mailbox.ts';
import { type Patch, updateAs } from '../../ledger/store.ts';
import { TriangleError } from '../base/errors.ts';
import { ifExists } from '../base/files.ts';
import { enqueue } from '../scheduler/queue.ts';
import { submit } from '../scheduler/scheduler.ts';
import type { Runtime } from '../system/runtime.ts';
import { launchSettings } from './launch-settings.ts';

/** Whether it is queued or running, so that asking for a run starts nothing new. */
export function isUnderWay(handoff: HandoffRecord): boolean {
  const { supervision } = handoff;
  return (
    supervision !== undefined && !supervision.resumeStatus && awaitsReport(handoff) && !handoff.lastRun?.finishedAt
  );
}

export function refuseTaskHandoff({ id, taskId }: HandoffRecord): void {
  if (!taskId) return;
  throw new TriangleError(
    'task_handoff',
    `${id} belongs to the task ${taskId}, which runs it and takes only its agent's report. Steer the task instead.`,
  );
}

/** Queues one more run of a plain handoff. */
export async function queueHandoff(
  runtime: Runtime,
  seen: HandoffRecord,
  { launch, resultPath, maxParallel }: { launch: HandoffLaunch; resultPath: string; maxParallel: number },
): Promise<HandoffRecord> {
  if (!(await ifExists(stat(launch.folder)))?.isDirectory()) {
    throw new TriangleError('invalid_path', `The folder ${launch.folder} does not exist. Give repoPath.`);
  }
  const settings = await launchSettings(runtime, maxParallel, [launch.provider]);
  await setResultAside(runtime, seen);
  const queued = (handoff: HandoffRecord): Patch<HandoffRecord> | undefined => {
    if (isUnderWay(handoff)) return undefined;
    return {
      ...enqueue(handoff, settings),
      status: 'QUEUED',
      attempt: (handoff.attempt ?? 0) + 1,
      launch,
      resultPath,
      lastRun: undefined,
      submittedResult: undefined,
      resultDigest: undefined,
    };
  };
  return submit(runtime, () => updateAs(runtime.store, 'handoff', seen.id, queued));
}
