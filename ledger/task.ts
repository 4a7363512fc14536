import * as z from 'zod';
import {
  commonFields,
  confinementSchema,
  launchSettingsSchema,
  providerSchema,
  usageSchema,
  verdictSchema,
} from './common.ts';
import { evidenceSchema, riskKindSchema } from './evidence.ts';

const RUNNING_STATUSES = ['QUEUED', 'WORKING', 'CHECKING', 'REVIEWING', 'LANDING'] as const;
const DECISION_STATUSES = ['NEEDS_INPUT', 'VERIFIED', 'NEEDS_REVIEW'] as const;
const FINAL_STATUSES = ['LANDED', 'PR_OPENED', 'CANCELLED', 'FAILED'] as const;

const statusSchema = z.enum([...RUNNING_STATUSES, ...DECISION_STATUSES, ...FINAL_STATUSES]);
export type TaskStatus = z.infer<typeof statusSchema>;
export type RunningStatus = (typeof RUNNING_STATUSES)[number];

const reasonSchema = z.enum([
  ...['plan_approval', 'question', 'auth', 'quota', 'push_needed'],
  ...['checks_failed', 'could_not_check', 'no_checks', 'no_changes', 'conflict', ...riskKindSchema.options],
  ...['timed_out', 'worker_failed', 'dependency_failed', 'service_closed'],
] as const);
export type TaskReason = z.infer<typeof reasonSchema>;

const secretPlaceSchema = z.object({ offset: z.number(), bytes: z.number(), check: z.string() });
export type SecretPlace = z.infer<typeof secretPlaceSchema>;

/** The work so far: one commit on top of `base`, held by the task's ref. */
const changeSchema = z.object({
  base: z.string(),
  commit: z.string(),
  tree: z.string(),
  files: z.number(),
  insertions: z.number(),
  deletions: z.number(),
  /** The first few. */
  paths: z.array(z.string()),
  touchesModel: z.boolean().optional(),
  /** Paths where it only points at a commit of another repository, which our ref does not hold. */
  nestedRepositories: z.array(z.string()).optional(),
  /** Where its patch holds secrets that a reader could not tell by their shape. */
  secretPlaces: z.array(secretPlaceSchema).optional(),
});
export type Change = z.infer<typeof changeSchema>;

/** A verified working tree less what a commit or a push would leave behind. `paths` words the first few of those. */
const partialSnapshotSchema = z.object({
  lacks: z.enum(['untracked', 'uncommitted']),
  commit: z.string(),
  tree: z.string(),
  paths: z.string(),
});
export type PartialSnapshot = z.infer<typeof partialSnapshotSchema>;

/** The verifier's word on the current change. */
const reviewSchema = z.object({
  handoffId: z.string(),
  verdict: verdictSchema.optional(),
  summary: z.string(),
  findings: z.array(z.string()),
});

/** What the worker has yet to hear. `key` is unique, so that a cloud session is never told twice. */
const messageSchema = z.object({ key: z.string(), text: z.string().optional(), approvePlan: z.boolean().optional() });

const landingSchema = z.object({
  mode: z.enum(['merge', 'pr']),
  acceptedRisks: z.array(riskKindSchema),
  /** Recorded before the branch moves, so that recovery can ask git what happened. */
  commit: z.string().optional(),
  parent: z.string().optional(),
  /** Why it did not happen, when the change itself is not at fault. */
  problem: z.string().optional(),
  url: z.string().optional(),
});

/** What a change means for the repository's SysML model. Each list holds the first few. */
const modelImpactSchema = z.object({
  changed: z.array(z.string()),
  affected: z.array(z.string()),
  requirements: z.array(z.string()),
  brokenReferences: z.array(z.string()),
  /** Set when a list was cut, or the model could not be read. */
  note: z.string().optional(),
});
export type ModelImpact = z.infer<typeof modelImpactSchema>;

export const taskSchema = z.looseObject({
  ...commonFields,
  kind: z.literal('task'),
  status: statusSchema,
  reason: reasonSchema.optional(),
  repoPath: z.string(),

  goal: z.string(),
  acceptanceCriteria: z.array(z.string()),
  files: z.array(z.string()),
  /** The folder of the repository that it was delegated from, unless that is the top. */
  askedFrom: z.string().optional(),
  suite: z.string().optional(),
  /** Globs and names of the existing tests that the change is meant to alter or delete. */
  mayChangeTests: z.array(z.string()).optional(),
  maxRepairs: z.number(),
  timeoutSec: z.number(),
  after: z.array(z.string()),
  origin: z.enum(['delegate', 'ref', 'patch', 'session', 'working_tree']),
  worker: providerSchema.optional(),
  verifier: providerSchema.optional(),
  /** Copied into `supervision` whenever the task is queued. */
  launchSettings: launchSettingsSchema,
  /** Where it lands. Absent when HEAD was detached. */
  branch: z.string().optional(),
  /** The ref that was verified was part of that branch already, so there is nothing to land. */
  isOnBranch: z.boolean().optional(),
  warnings: z.array(z.string()),

  /** The commit that the work starts from; a task with `after` learns it when it starts. */
  base: z.string().optional(),
  /** The step that a queued task goes to, or that a waiting one returns to. */
  nextStep: z.enum(['WORKING', 'CHECKING', 'REVIEWING']),
  round: z.number(),
  /** Automatic repairs since a person last spoke. */
  repairs: z.number(),
  message: messageSchema.optional(),
  /** What a person has said since the goal. It amends the goal, for the worker and the verifier alike. */
  replies: z.array(z.object({ asked: z.string().optional(), text: z.string() })).optional(),
  /** The handoff of the step in progress. Recorded before it is made, so that a repeated step finds it. */
  handoffId: z.string().optional(),
  handoffIds: z.array(z.string()),
  /** Agents that were killed under the current step. */
  interruptions: z.number().optional(),
  /** Set while the worker's folder is ready and may hold work. */
  workFolder: z
    .object({
      /** What its content is a change to. A landing may have moved the task's own base since. */
      base: z.string(),
      /** What we put there, and never commit. */
      unchanged: z.array(z.string()),
      /** No worker has run there since its content was committed. */
      saved: z.boolean().optional(),
    })
    .optional(),
  /** New files of the worker's that git ignores, and that the change therefore lacks. The first hundred. */
  ignoredFiles: z.object({ paths: z.array(z.string()), keptIn: z.string() }).optional(),
  /** The next step first moves the change onto the branch's tip. */
  catchUp: z.boolean().optional(),
  /** This attempt only checks the kept change again, and gives no agent a turn. */
  recheck: z.boolean().optional(),
  /** Files that were handed to the worker with conflict markers in them. */
  conflicts: z.array(z.string()).optional(),
  /** How often a person has asked for more. Checks of an earlier attempt are not reused. */
  attempt: z.number(),
  /** When the cloud worker's turn is over. */
  deadline: z.string().optional(),
  /** The worker's own session, local or in the cloud, so that a repair goes on where it left off. */
  session: z.object({ id: z.string(), url: z.string().optional(), cursor: z.string().optional() }).optional(),
  /** What the worker said of its own work. Never evidence. */
  workerSaid: z.string().optional(),
  change: changeSchema.optional(),
  partialSnapshots: z.array(partialSnapshotSchema).optional(),
  /** Of a change that is checked before a push: the newest commit that the push would send. */
  unpushedTip: z.string().optional(),
  evidence: evidenceSchema.optional(),
  modelImpact: modelImpactSchema.optional(),
  review: reviewSchema.optional(),
  landing: landingSchema.optional(),
  usage: usageSchema.optional(),
  /** Of its agents' turns. The checks' is in the evidence. */
  confinement: confinementSchema.optional(),
});
export type TaskRecord = z.infer<typeof taskSchema>;

export function isRunningStatus(status: string): status is RunningStatus {
  return RUNNING_STATUSES.some((each) => each === status);
}

export function awaitsDecision(status: string): boolean {
  return DECISION_STATUSES.some((each) => each === status);
}

/** A snapshot of the working tree, or a ref that its branch holds already: the result of the check is the end of it. */
export function isCheckOnly({ origin, isOnBranch }: { origin?: unknown; isOnBranch?: unknown }): boolean {
  return origin === 'working_tree' || isOnBranch === true;
}

export function isOver(status: string): boolean {
  return FINAL_STATUSES.some((each) => each === status);
}

/** The line by which a landed commit names its task. */
export function jobTrailer(id: string): string {
  return `Dev-Triangle-Job: ${id}`;
}
