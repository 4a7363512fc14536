import { ranToEnd, type Test, type TestList, testId } from '../reports/test-list.ts';
import type { Observed } from '../running/run-suite.ts';

/** A tree's run of the suite, and the whole runs that followed where single tests could not be run again. */
export interface Seen extends Observed {
  again?: Observed[];
}

/** A test with all its tries taken together. It has `passed` if any try did. */
export interface Result extends Test {
  wavers: boolean;
}

export const MAX_RERUNS = 2;

export function resultsOf({ list, reruns }: Pick<Seen, 'list' | 'reruns'>): Result[] {
  const later = reruns.map(({ tests }) => new Map(tests.map((test) => [testId(test), test.outcome])));
  return list.tests.map((test) => {
    const outcomes = [test.outcome, ...later.map((run) => run.get(testId(test)))];
    const wavers = outcomes.includes('passed') && outcomes.includes('failed');
    return { ...test, wavers, outcome: wavers ? 'passed' : test.outcome };
  });
}

export const failed = ({ outcome }: Pick<Test, 'outcome'>) => outcome === 'failed';
export const passed = ({ outcome }: Test) => outcome === 'passed';

/** Chooses the tests that have yet to pass, while that could still change the outcome. */
export function stillFailing(list: TestList, reruns: TestList[]): Test[] {
  return reruns.length < MAX_RERUNS && ranToEnd(list) ? resultsOf({ list, reruns }).filter(failed) : [];
}

/** The tests that both failed and passed. */
export function suspectsOf(seen: Seen): Result[] {
  return resultsOf(seen).filter(({ wavers }) => wavers);
}

/** The run that stands for a tree: a later whole run if that passed, or else the first. */
export function settled(seen: Seen): Observed {
  if (seen.run.outcome === 'passed') return seen;
  return seen.again?.find(({ run }) => run.outcome === 'passed') ?? seen;
}
