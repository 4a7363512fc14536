import * as z from 'zod';
import { FINDINGS } from '../src/base/test-words.ts';

const kinds = z.enum(Object.keys(FINDINGS) as (keyof typeof FINDINGS)[]);

/** What there is to say about one test. */
const findingSchema = z.object({
  what: kinds,
  /** Empty when the runner does not tell. */
  file: z.string(),
  name: z.string(),
  /** `mayChangeTests` covers it, so it raises no risk. */
  allowed: z.boolean().optional(),
  /** Why it failed. For `altered`, why its old version fails on the new code. */
  message: z.string().optional(),
  /** Its text on the base, and in the change. */
  before: z.string().optional(),
  after: z.string().optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** A change's tests, set against those of its base. */
export const testsSchema = z.object({
  /** With `exit_code`, no runner gave a list. The first three counts are 0, and the others come from the tests' text. */
  by: z.enum(['test', 'exit_code']),
  passed: z.number(),
  failed: z.number(),
  skipped: z.number(),
  added: z.number(),
  /** The first few of those. */
  newTests: z.array(findingSchema.pick({ file: true, name: true })).optional(),
  /** How many of the added ones fail on the base's code. */
  failWithoutChange: z.number().optional(),
  /** Also those that were moved, split or merged. */
  renamed: z.number(),
  counts: z.partialRecord(kinds, z.number()),
  /** The gravest of the findings that `counts` counts. */
  named: z.array(findingSchema),
});
export type Tests = z.infer<typeof testsSchema>;
