import type { Evidence } from '../../../ledger/evidence.ts';
import { hasCode } from '../../base/errors.ts';
import { asListed, baseResultFinder, declares, type Listed } from '../judgement/compare.ts';
import { wholeSuite } from '../judgement/failures.ts';
import { judge } from '../judgement/judge.ts';
import type { Base, Change, Round } from '../judgement/observations.ts';
import { failed, type Result, resultsOf, type Seen, suspectsOf } from '../judgement/tries.ts';
import { knownFlaky, rememberFlaky } from '../memory/flaky.ts';
import { readRounds, recordRound } from '../memory/rounds.ts';
import { surveyChange } from '../reading/survey.ts';
import { testId } from '../reports/test-list.ts';
import type { Target } from '../running/run-suite.ts';
import { observeBase, probeWhole, recallSound, retryWhole, type Trial } from './observe.ts';
import { tryNewTests, tryOldTests, trySabotage } from './variants.ts';

/** Gathers what the judgement needs beside the change's own run, with as few further runs as will do. */
export async function weigh(trial: Trial, from: Target, target: Target, first: Change): Promise<Evidence> {
  const isUnchanged = from.tree === target.tree;
  const remembered = isUnchanged ? undefined : await recallSound(trial, from.tree);
  const onBase = isUnchanged ? first : (remembered ?? (await observeBase(trial, from, first)));
  const change = { ...first, ...(await retryWhole(trial, target, first, onBase, first.survey)) };
  const earlierRounds = trial.isBatch ? [] : await roundsBefore(trial, change);
  const withFlaky = async (seen: Seen): Promise<Base> => {
    await rememberFlaky(trial, waveringIn(seen, change));
    return { ...seen, flaky: await knownFlaky(trial, waveringIn(change, change)) };
  };

  let base = await withFlaky(isUnchanged ? change : onBase);
  let evidence = judge(base, change, earlierRounds);
  const isAlarm = () => evidence.outcome !== 'passed' || evidence.risks.length > 0;
  // Nobody is stopped on the word of an earlier run, since the machine may have changed since.
  let isConfirmed = isUnchanged;
  const confirmAlarm = async () => {
    if (isConfirmed || !isAlarm()) return;
    isConfirmed = true;
    base = await withFlaky(await probeWhole(trial, from, await observeBase(trial, from, change), change));
    evidence = judge(base, change, earlierRounds);
  };
  if (evidence.outcome !== 'passed') await confirmAlarm();
  if (evidence.outcome === 'checks_failed') {
    if (!trial.isBatch) await recordRound(trial, target.commit, target.tree, addedOrBroken(base, change));
    return evidence;
  }
  change.oldTests = await tryOldTests(trial, base, change);
  if (!trial.isBatch) {
    change.newTests = await tryNewTests(trial, change, judge(base, change, earlierRounds).tests?.added ?? 0);
    change.sabotaged = await trySabotage(trial, change);
  }
  evidence = judge(base, change, earlierRounds);
  await confirmAlarm();
  return evidence;
}

function waveringIn(seen: Seen, change: Change): string[] {
  const outcomes = new Set([seen, ...(seen.again ?? [])].map(({ run }) => run.outcome));
  const tests = suspectsOf(seen);
  return (tests.length === 0 && outcomes.size > 1 ? [wholeSuite(change)] : tests).map(testId);
}

/** The tests that a change adds or breaks. One with no result, as in a file that did not load, counts as failed. */
function addedOrBroken(base: Base, change: Change): Listed[] {
  const onBase = baseResultFinder(base, change);
  const isNews = (test: Result, was?: Result) => !was || (failed(test) && !failed(was));
  const results = resultsOf(change);
  const unheard = change.survey.edits.added.filter((block) => !results.some((test) => declares(block, test)));
  return [
    ...results.filter((test) => isNews(test, onBase(test))),
    ...asListed(unheard).map((test) => ({ ...test, outcome: 'failed' as const })),
  ];
}

async function roundsBefore(trial: Trial, { survey }: Change): Promise<Round[]> {
  const since = (commit: string) => surveyChange(trial.repoPath, commit, survey.commit, trial.suite);
  return Promise.all(
    (await readRounds(trial)).map(async ({ commit, tests }) => {
      // No ref holds an earlier round, so git may have collected it.
      const { edits } = await since(commit).catch((error) =>
        hasCode(error, 'git_failed') ? survey : Promise.reject(error),
      );
      return { tests, edits };
    }),
  );
}
