import { stopsAtFailure } from '../judgement/failures.ts';
import { failed, MAX_RERUNS, resultsOf, type Seen, settled, stillFailing, suspectsOf } from '../judgement/tries.ts';
import { type Results, withOwnLogs } from '../memory/results.ts';
import type { Survey } from '../reading/survey.ts';
import { hasList, ranToEnd, type Test, testId } from '../reports/test-list.ts';
import { type Checking, type ChooseAgain, type RunOptions, runSuite, type Target } from '../running/run-suite.ts';

/** A test that wavers with the change gets this many tries on the base in which to show that it does so there too. */
const BASE_PROBES = 5;

export interface Trial extends Checking {
  results: Results;
  /** A person asked for another look, so no earlier run of the change may answer. */
  isAgain: boolean;
  /** The change is several that were each judged alone. It has no rounds, and its new tests have been tried. */
  isBatch: boolean;
}

/** A failure can be the machine's or the moment's, so only a run without one answers for a later job. */
export async function recallSound({ results }: Trial, tree: string): Promise<Seen | undefined> {
  const seen = await results.recall(tree);
  if (!seen) return undefined;
  const isSound =
    settled(seen).run.outcome !== 'checks_failed' || (ranToEnd(seen.list) && !resultsOf(seen).some(failed));
  return isSound ? seen : undefined;
}

/** What a tree does under the suite. A failed test is run again. */
export async function observe(trial: Trial, target: Target, label: string): Promise<Seen> {
  const known = trial.isAgain ? undefined : await recallSound(trial, target.tree);
  return (
    (known && (await withOwnLogs(trial, known))) ?? runAndKeep(trial, target, label, { chooseAgain: stillFailing })
  );
}

/** For a tree that is expected to fail, and whose failure stops nobody. */
export async function observeOnce(trial: Trial, target: Target, label: string): Promise<Seen> {
  const known = trial.isAgain ? undefined : await trial.results.recall(target.tree);
  return known ?? runAndKeep(trial, target, label, { isMeantToFail: true });
}

/** Runs the whole suite again where running single tests cannot tell whether a failure was chance. */
export async function retryWhole(
  trial: Trial,
  target: Target,
  seen: Seen,
  base: Seen,
  { calls }: Survey,
): Promise<Seen> {
  if (settled(seen).run.outcome !== 'checks_failed') return seen;
  const results = resultsOf(seen);
  const wasCutShort =
    results.some(({ wavers }) => wavers) && !results.some(failed) && stopsAtFailure(seen.run, calls.after);
  const hasNoTestToBlame =
    seen.list.gaps.some(({ kind }) => kind === 'error') || !(hasList(seen.list) || hasList(base.list));
  return wasCutShort || hasNoTestToBlame ? repeatUntil('passed', trial, target, seen, 'check') : seen;
}

/** Runs the base now. A test that wavered in `change` is run again and again, to see whether it does so here too. */
export async function observeBase(trial: Trial, target: Target, change: Seen): Promise<Seen> {
  const suspects = new Set(resultsOf(change).flatMap((test) => (test.wavers ? testId(test) : [])));
  const chooseAgain: ChooseAgain = (list, reruns) => {
    const isOpen = (test: Test & { wavers: boolean }) => suspects.has(testId(test)) && !test.wavers && !failed(test);
    const open = reruns.length + 1 < BASE_PROBES ? resultsOf({ list, reruns }).filter(isOpen) : [];
    return [...stillFailing(list, reruns), ...open];
  };
  // Each round looks anew, so that one bad run of the base does not last for the task.
  return runAndKeep({ ...trial, attempt: `${trial.attempt}/${change.run.tree}` }, target, 'base', { chooseAgain });
}

/** A suite with no list can fail and then pass as a whole. The base is then run whole again, to see if it does too. */
export function probeWhole(trial: Trial, target: Target, base: Seen, change: Seen): Promise<Seen> | Seen {
  const isSuspect = settled(change) !== change && suspectsOf(change).length === 0 && base.run.outcome === 'passed';
  return isSuspect ? repeatUntil('checks_failed', trial, target, base, 'base') : base;
}

async function repeatUntil(outcome: string, trial: Trial, target: Target, seen: Seen, label: string): Promise<Seen> {
  const again = [];
  while (again.length < MAX_RERUNS && again.at(-1)?.run.outcome !== outcome) {
    again.push(await runSuite({ ...trial, attempt: `${trial.attempt}/again-${again.length}` }, target, label));
  }
  await trial.results.keep(target.tree, { ...seen, again });
  return { ...seen, again };
}

async function runAndKeep(trial: Trial, target: Target, label: string, options: RunOptions): Promise<Seen> {
  const seen = await runSuite(trial, target, label, options);
  await trial.results.keep(target.tree, seen.run.outcome === 'could_not_check' ? undefined : seen);
  return seen;
}
