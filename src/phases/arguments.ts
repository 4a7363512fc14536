import * as z from 'zod';
import { isRecord, name, prose, requiredProse } from '../base/validate.ts';

const fromNumber = (value: unknown) => (typeof value === 'number' ? String(value) : value);
const lines = z.array(requiredProse(2000)).max(200);
const artifact = name(300).refine((pattern) => !pattern.includes('`'), 'must not contain a backtick');
const id = z.string().regex(/^[A-Za-z0-9][\w.-]{0,30}$/, 'must be letters, digits, dots and dashes');

export const flag = z.boolean().optional();

/** A phase or a step, by its number or its words. */
export const reference = z.preprocess(fromNumber, name(2000));

const phaseFields = {
  id: z.preprocess(fromNumber, id).optional(),
  name: requiredProse(200).optional(),
  template: name(200).optional(),
  description: prose(4000).optional(),
  steps: lines.optional(),
  artifacts: z.array(artifact).max(200).optional(),
  deliverables: lines.optional(),
  done_criteria: lines.optional(),
};

/** A proposal of infer_phases can be passed on as it is. */
const REMARKS = ['confidence', 'reason', 'detected_patterns'];
const withoutRemarks = (value: unknown) =>
  isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter(([key, item]) => item !== null && !REMARKS.includes(key)))
    : value;

const phaseObject = z.preprocess(withoutRemarks, z.strictObject(phaseFields));
export type PhaseObject = z.output<typeof phaseObject>;

export const planInput = {
  phases: z
    .array(z.union([name(200), phaseObject]))
    .max(1000)
    .optional()
    .describe(
      "Objects, or templates: planning, foundation, core_features, implementation, testing, documentation, deployment, or sentinel.yml's",
    ),
  project_name: requiredProse(200).optional(),
  project_summary: prose(4000).optional(),
  overwrite_existing: flag.describe('Replace the plan, keeping a backup'),
  dry_run: flag,
};
export type PlanRequest = z.output<z.ZodObject<typeof planInput>>;

export const advanceInput = {
  force: flag.describe("Skip the gate. Only with the user's consent"),
  reason: prose(1000).optional().describe('Required with force, and recorded'),
};
export type AdvanceRequest = z.output<z.ZodObject<typeof advanceInput>> & { phase?: string };

const modification = z.preprocess(
  withoutRemarks,
  z.strictObject({
    operation: z.enum(['add', 'update', 'remove', 'tick']),
    phase_id: reference.optional(),
    phase: z
      .preprocess(withoutRemarks, z.strictObject({ ...phaseFields, status: name(40).optional() }))
      .optional()
      .describe('A list replaces the old one; ticks stay'),
    step: reference.optional().describe('For tick: its id, number or text'),
  }),
);
export type Modification = z.output<typeof modification>;

export const modifications = z.array(modification).min(1).max(100);
