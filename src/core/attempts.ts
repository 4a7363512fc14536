import type { Attempt, TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { attemptOf, resultOf, withEachAttempt } from './rounds.ts';

/** Several workers compete for it, and none has been chosen yet. */
export function isContested({ chosen }: Pick<TaskRecord, 'chosen'>): boolean {
  return chosen === 0;
}

export function contenderIdsOf({ attempts }: TaskRecord): string[] {
  return attempts.flatMap(({ jobId }) => jobId ?? []);
}

/** What names the ref and the patch of an attempt. */
export function keyOf(task: Pick<TaskRecord, 'id' | 'attempts' | 'chosen'>, attempt = attemptOf(task)): string {
  return attempt.jobId ?? (attempt.number > 1 ? numberedKey(task.id, attempt.number) : task.id);
}

export function numberedKey(id: string, number: number): string {
  return `${id}-${number}`;
}

/** The reverse of `numberedKey`. */
export function taskIdIn(key: string): string {
  return key.replace(/^(task-\w+)-\d+$/, '$1');
}

/** The job in whose folders the worker works. Workers that take over from each other share the task's own. */
export function workplaceOf(task: TaskRecord): string {
  return attemptOf(task).jobId ?? task.id;
}

export function attemptNumbered(task: TaskRecord, number: number): Attempt {
  const attempt = task.attempts[number - 1];
  if (attempt) return attempt;
  const numbers = task.attempts.map((each) => each.number).join(', ');
  throw new TriangleError('not_found', `${task.id} has no attempt ${number}. It has: ${numbers}.`);
}

/** The task as it would read if it stood on this attempt, with the attempt's own status. For reading only. */
export function viewOf(task: TaskRecord, attempt: Attempt): TaskRecord {
  if (attempt === attemptOf(task)) return task;
  // Until its contender has been heard of, an attempt shares the fate of its task.
  const { status, step, reason, detail } = attempt.standing ?? standingNow(task);
  const view = { ...task, chosen: attempt.number, provider: attempt.worker?.name ?? task.provider };
  const base = resultOf(view).change?.base ?? task.base;
  return { ...view, status, reason, detail, base, landing: undefined, request: { ...task.request, step } };
}

/** How the task's own attempt stands, in the form that it keeps once the task has left it. */
export function standingNow({ status, reason, detail, request }: TaskRecord): NonNullable<Attempt['standing']> {
  return { status, reason, detail: detail ?? undefined, step: request.step };
}

/** The task on another attempt. The folder that a person has opened is the task's, and so goes with it. */
export function movedTo(task: TaskRecord, next: Attempt, choice: string): TaskRecord {
  const left = attemptOf(task);
  const { launchSettings } = task;
  const { attempts } = withEachAttempt(task, (attempt) => {
    if (attempt === next) return { standing: undefined, opened: left.opened };
    if (attempt === left) return { standing: standingNow(task), keys: launchSettings.keys, opened: undefined };
    return { standing: attempt.standing ?? standingNow(task) };
  });
  return {
    ...viewOf(task, next),
    attempts,
    launchSettings: { ...launchSettings, keys: next.keys ?? launchSettings.keys },
    choice,
  };
}

/** As "attempt 2 (claude)". */
export function labelOf({ number, worker }: Attempt): string {
  return `attempt ${number}${worker ? ` (${worker.name})` : ''}`;
}

/** The other attempts that have a change to stand on. */
export function choosableOf(task: TaskRecord): Attempt[] {
  return task.attempts.filter(
    (attempt) => attempt !== attemptOf(task) && resultOf(viewOf(task, attempt)).change?.files,
  );
}
