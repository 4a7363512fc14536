import type { Survey } from '../reading/survey.ts';
import type { TestEdits } from '../reading/test-edits.ts';
import type { Block } from '../reading/test-text.ts';
import type { Suite } from '../suites/suite.ts';
import type { Listed } from './compare.ts';
import type { Seen } from './tries.ts';

/** The tree that the change starts from. */
export interface Base extends Seen {
  /** Ids of the tests that have been seen to waver in this repository, with no change to blame. */
  flaky: string[];
}

/** The tree that is judged, and the variants of it that were tried. */
export interface Change extends Seen {
  suite: Suite;
  survey: Survey;
  /** Globs and names of the tests that the change is meant to alter. */
  mayChangeTests: string[];
  /** Written by a commit that the change reverts, and so free to be altered. */
  revertedTests?: Block[];
  /** Those of them that the commit added, which are also free to go. */
  revertedAdditions?: Block[];
  /** It was judged before, and has only been moved onto a newer base. */
  isLanding: boolean;
  /** The new code, with `paths` as the base has them. */
  oldTests?: Seen & { paths: string[] };
  /** The base's code, with the change's tests. */
  newTests?: Seen;
  /** The change, with the test files at `paths` made to fail whoever loads them. */
  sabotaged?: Seen & { paths: string[] };
}

/** An earlier round of the same task. */
export interface Round {
  /** The tests that it added or broke. */
  tests: Listed[];
  /** From that round's text to the change's. */
  edits: TestEdits;
}
