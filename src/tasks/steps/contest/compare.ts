import { crossCheck } from '../../../checks/cross-check.ts';
import { viewOf } from '../../../core/attempts.ts';
import { changeOf, withEachAttempt } from '../../../core/rounds.ts';
import { trialsWanted } from '../../../core/winner.ts';
import type { TaskStep } from '../../step.ts';

/** Runs the new tests of each finalist on the code of the others, a pair at a time, and then has the winner picked. */
export const compareStep: TaskStep = async ({ runtime, signal }, task) => {
  const [pair] = trialsWanted(task.attempts);
  if (!pair) return { task, event: { type: 'decided' } };
  const { id: jobId, repoPath, suite } = task;
  const [code, tests] = [changeOf(viewOf(task, pair.code)), changeOf(viewOf(task, pair.tests))];
  const attempt = String(task.request.number);
  const outcome = await crossCheck(runtime, { repoPath, suite, code, tests, jobId, attempt, signal }).catch((err) => {
    signal.throwIfAborted();
    // Both have passed their own checks, and the later criteria can still tell them apart.
    runtime.log('warn', "could not run one attempt's tests on another", { err });
    return 'unknown' as const;
  });
  const trials = [...(pair.code.trials ?? []), { testsOf: pair.tests.number, outcome }];
  return { task: withEachAttempt(task, (each) => each === pair.code && { trials }) };
};
