import type { TaskReason, TaskRecord } from '../../ledger/task.ts';
import { redactDeep } from '../base/redact.ts';
import type { TaskEvent } from '../core/events.ts';
import { withEachRound } from '../core/rounds.ts';
import { progressOf, transition } from '../core/transition.ts';
import type { Claim } from '../scheduler/supervise.ts';

/** The task with all that a step found out, and the event that ends the step. With no event, the step runs again. */
export interface Outcome {
  task: TaskRecord;
  event?: TaskEvent;
}

/** Does what a running status stands for. Safe to repeat from any point. */
export type TaskStep = (claim: Claim, task: TaskRecord) => Promise<Outcome>;

/** Records a task's progress, and with it the event if there is one. Go on with the task that it returns. */
export async function save(claim: Claim, task: TaskRecord, event?: TaskEvent): Promise<TaskRecord> {
  await claim.runtime.team?.shareWork(task);
  // Agents, services and git have all had a say in these.
  const { warnings, landing } = task;
  const spoken = withEachRound(task, ({ workerSaid, proposal, message, review }) =>
    redactDeep({ workerSaid, proposal, message, review }),
  );
  const safe = { ...spoken, ...redactDeep({ warnings, landing }) };
  const patch = event ? transition(safe, redactDeep(event)) : progressOf(safe);
  return claim.update('task', claim.jobId, () => patch);
}

/** Stops the task for a person to look at. */
export function held(task: TaskRecord, reason: TaskReason, detail: string): Outcome {
  return { task: { ...task, landing: undefined }, event: { type: 'held', reason, detail } };
}
