import * as z from 'zod';

/** `junit` is any runner that we know only by its JUnit XML. */
const runnerSchema = z.enum(['node', 'vitest', 'jest', 'mocha', 'pytest', 'go', 'cargo', 'maven', 'junit']);

/** Joins the names of a test's suites and its own. */
export const NAME_SEPARATOR = ' > ';

export const testSchema = z.object({
  runner: runnerSchema,
  /** From the repository's top, with forward slashes. Empty when the runner does not tell. */
  file: z.string(),
  /** The names of its suites, then its own. */
  name: z.string(),
  /** From 1, among the tests of this file and name. */
  occurrence: z.number(),
  /** From 1, where the runner tells. No part of a test's identity. */
  line: z.number().optional(),
  /** A todo and an expected failure are `skipped`. */
  outcome: z.enum(['passed', 'failed', 'skipped']),
  /** Why it failed, in the runner's words, redacted and capped. */
  message: z.string().optional(),
});
export type Test = z.infer<typeof testSchema>;

/** A reason why a runner's list may lack tests or failures. */
export const gapSchema = z.object({
  runner: runnerSchema,
  kind: z.enum([
    /** A file or package failed to load or compile. */
    'load_failed',
    /** The runner, or the process of one file, crashed or exited before its tests had ended. */
    'ended_early',
    /** Something failed outside every test: a hook, or an unhandled rejection. */
    'error',
    /** A report that was due is missing or cannot be read. */
    'no_report',
  ]),
  file: z.string().optional(),
  message: z.string(),
});
export type Gap = z.infer<typeof gapSchema>;

/** What one run of a suite's checks was seen to do. It can be large, so it stays out of the ledger. */
export const testListSchema = z.object({
  tests: z.array(testSchema),
  gaps: z.array(gapSchema),
  /** Every check command of the suite, in order. */
  commands: z.array(
    z.object({
      command: z.string(),
      evidence: z.enum(['list', 'exit_code', 'not_run']),
      /** It failed or was ended, and none of its tests failed: a linter, a coverage threshold, a crash. */
      failedOtherwise: z.boolean(),
    }),
  ),
});
export type TestList = z.infer<typeof testListSchema>;

export const NO_LIST: TestList = { tests: [], gaps: [], commands: [] };

/** The same for one test in every run and every checkout. */
export function testId({ file, name, occurrence }: Pick<Test, 'file' | 'name' | 'occurrence'>): string {
  return JSON.stringify([file, name, occurrence]);
}

/** Whether any command gave a list, even an empty one. */
export function hasList({ commands }: TestList): boolean {
  return commands.some(({ evidence }) => evidence === 'list');
}

/** Whether every command ran to its end, so that the failed tests are all that is wrong. */
export function ranToEnd({ gaps, commands }: TestList): boolean {
  const ended = commands.every(({ evidence, failedOtherwise }) => evidence !== 'not_run' && !failedOtherwise);
  return commands.length > 0 && ended && gaps.length === 0;
}
