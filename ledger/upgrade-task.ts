import type { Stored } from './stored.ts';

/**
 * A task as release 0.1.0 stored it: flat, and with the results of its last round only. The fields are moved as they
 * are, and the task's schema judges them afterwards.
 */
export function upgradeTask(flat: Stored['fields']): Stored['fields'] {
  const { attempt, nextStep, catchUp, recheck, repairs, handoffId, interruptions, deadline, ...lessProgress } = flat;
  const { worker, session, workFolder, ignoredFiles, conflicts, round, ...lessAttempt } = lessProgress;
  const { message, handoffIds, workerSaid, change, evidence, modelImpact, review, usage, confinement, ...task } =
    lessAttempt;
  const earlier = Array.from({ length: Math.min(Number(round) - 1, 1000) }, () => ({ handoffIds: [] }));
  const last = { message, handoffIds, workerSaid, change, evidence, modelImpact, review, usage, confinement };
  return {
    ...task,
    request: { number: attempt, step: nextStep, catchUp, checkOnly: recheck, repairs },
    attempts: [{ worker, session, workspace: workFolder, ignoredFiles, conflicts, rounds: [...earlier, last] }],
    turn: handoffId || interruptions || deadline ? { handoffId, interruptions, deadline } : undefined,
  };
}
