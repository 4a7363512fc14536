import * as z from 'zod';
import { confinementSchema } from './common.ts';
import { testsSchema } from './findings.ts';

const commandRunSchema = z.object({
  command: z.string(),
  phase: z.enum(['setup', 'check']),
  /** Null when it was ended before it could exit. */
  exitCode: z.number().nullable(),
  durationMs: z.number(),
  timedOut: z.boolean().optional(),
  /** It did not run for this job. An install was copied from a run on the same dependencies, a result from one on the same tree. */
  reused: z.boolean().optional(),
  logPath: z.string(),
  confinement: confinementSchema.optional(),
});

/** One run of one suite, by us, on a clean checkout of one tree. */
export const suiteRunSchema = z.object({
  outcome: z.enum(['passed', 'checks_failed', 'could_not_check', 'no_checks']),
  /** Why, in a sentence with the next step, unless it passed. */
  detail: z.string().optional(),
  tree: z.string(),
  suite: z
    .object({
      name: z.string(),
      hash: z.string(),
      /** `declared` in the base's verify.json, `inferred` from its manifests, or found only in the `change`. */
      source: z.enum(['declared', 'inferred', 'change']),
    })
    .optional(),
  commands: z.array(commandRunSchema),
  /** The end of what the failing command printed. */
  failingOutput: z.string().optional(),
});
export type SuiteRun = z.infer<typeof suiteRunSchema>;

/** What a person may accept at landing. A failed or missing check is not among them. */
export const riskKindSchema = z.enum([
  'checks_weakened',
  'flaky',
  'base_failing',
  'secret_in_patch',
  'verifier_rejected',
  'no_verdict',
  'not_committed',
]);

const riskSchema = z.object({ kind: riskKindSchema, detail: z.string() });
export type Risk = z.infer<typeof riskSchema>;

/** What a machine found out about a change. */
export const evidenceSchema = suiteRunSchema.extend({
  risks: z.array(riskSchema),
  tests: testsSchema.optional(),
  /** Set when the change failed: whether the base fails as well. */
  baseAlreadyFailing: z.boolean().optional(),
  /** Set when the change touches the checks: the run of the base's tests and settings against the new code. */
  baseTestsRun: suiteRunSchema.optional(),
  /** Set when the change adds tests: whether the suite fails with them and without the rest of the change. */
  newTestsFailWithoutChange: z.boolean().optional(),
});
export type Evidence = z.infer<typeof evidenceSchema>;
