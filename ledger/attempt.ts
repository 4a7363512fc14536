import * as z from 'zod';
import { confinementSchema, providerSchema, usageLimitSchema, usageSchema, verdictSchema } from './common.ts';
import { evidenceSchema } from './evidence.ts';
import { endingSchema } from './handoff.ts';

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

/** What a change means for the repository's SysML model. Each list holds the first few. */
const modelImpactSchema = z.object({
  changed: z.array(z.string()),
  affected: z.array(z.string()),
  requirements: z.array(z.string()),
  brokenReferences: z.array(z.string()),
  /** Requirements that lost their last satisfier or verifier. */
  lostTraces: z.array(z.string()).optional(),
  /** New uses of `satisfy` and `verify` that are unlikely to say what was meant. */
  warnings: z.array(z.string()).optional(),
  /** Set when a list was cut, or the model could not be read. */
  note: z.string().optional(),
});
export type ModelImpact = z.infer<typeof modelImpactSchema>;

const reviewSchema = z.object({
  handoffId: z.string(),
  verdict: verdictSchema.optional(),
  summary: z.string(),
  findings: z.array(z.string()),
});

const messageSchema = z.object({
  /** Unique, so that a cloud session is never told the same thing twice. */
  key: z.string(),
  text: z.string().optional(),
  approvePlan: z.boolean().optional(),
  /** The id of the plan that was approved, until we have seen that the service still offers that plan. */
  plan: z.string().optional(),
});

/** What a worker offers for the commit's message. A mere summary has no subject. */
const proposalSchema = z.object({ subject: z.string().optional(), body: z.string() });
export type Proposal = z.infer<typeof proposalSchema>;

/** What one run of an agent took and used. */
const agentTurnSchema = z.object({
  /** Of a local agent. */
  handoffId: z.string().optional(),
  role: z.enum(['worker', 'verifier']).optional(),
  ending: endingSchema.optional(),
  endedAt: z.string().optional(),
  ms: z.number().optional(),
  /** Absent when the agent reported none. */
  usage: usageSchema.optional(),
});
export type AgentTurn = z.infer<typeof agentTurnSchema>;

/** One pass through work, checks and review. Its evidence and its review are about its own change and no other. */
const roundSchema = z.object({
  /** What the worker has yet to hear. */
  message: messageSchema.optional(),
  /** The id of the plan or question that the worker last stopped with. */
  asked: z.string().optional(),
  handoffIds: z.array(z.string()),
  /** A person made its change, in the folder that was opened for them. */
  isByHand: z.boolean().optional(),
  /** What the worker said of its own work. Never evidence. */
  workerSaid: z.string().optional(),
  proposal: proposalSchema.optional(),
  /** Absent while the worker is at work, and when it changed nothing. */
  change: changeSchema.optional(),
  evidence: evidenceSchema.optional(),
  modelImpact: modelImpactSchema.optional(),
  review: reviewSchema.optional(),
  turns: z.array(agentTurnSchema).optional(),
  /** Of all its turns. */
  usage: usageSchema.optional(),
  /** The usage limit that last stopped it. */
  limit: usageLimitSchema.optional(),
  /** It was stopped by a budget, so it only goes on because a person has said so. */
  isOverBudget: z.boolean().optional(),
  /** Of its agents' turns. That of the checks is in the evidence. */
  confinement: confinementSchema.optional(),
});
export type Round = z.infer<typeof roundSchema>;

/** The folder in which a person edits the change. Whatever makes it differ from `tree` is theirs, and not yet taken in. */
const openedSchema = z.object({
  /** In a team: the id of the home folder that it lies in. */
  home: z.string().optional(),
  base: z.string(),
  tree: z.string(),
  /** Files that we put there, and never commit. */
  unchanged: z.array(z.string()),
  /** The commit of the change that it showed on `base` when it was opened, and the files where that conflicted. */
  shows: z.string().optional(),
  conflicts: z.array(z.string()).optional(),
  /** What the folder held at its owner's last reply. In a team, `commit` carries that and `tree` to the runner. */
  handedIn: z
    .object({
      tree: z.string(),
      unmerged: z.array(z.string()),
      warnings: z.array(z.string()),
      commit: z.string().optional(),
    })
    .optional(),
});
export type Opened = z.infer<typeof openedSchema>;

/** One worker's go at a task. */
export const attemptSchema = z.object({
  /** Its place in the task's list, from 1. */
  number: z.number().default(1),
  /** Of an attempt in a contest: the contender that ran it, whose folders and logs stay its own. */
  jobId: z.string().optional(),
  /** The keys that the task needs while it stands on this attempt. */
  keys: z.array(z.string()).optional(),
  /** Those of its contender. */
  warnings: z.array(z.string()).optional(),
  /** How its code fared with the new tests of other attempts. */
  trials: z.array(z.object({ testsOf: z.number(), outcome: z.enum(['passed', 'failed', 'unknown']) })).optional(),
  /** Absent when the change was made elsewhere and only handed in for checking. */
  worker: providerSchema.optional(),
  /** The worker's own session, local or in the cloud, so that a repair goes on where it left off. */
  session: z.object({ id: z.string(), url: z.string().optional(), cursor: z.string().optional() }).optional(),
  /** Set while the worker's folder exists and may hold work. */
  workspace: z
    .object({
      /** The commit that the folder's content is a change to. A landing may have moved the task's base since. */
      base: z.string(),
      /** Files that we put there, and never commit. */
      unchanged: z.array(z.string()),
      /** No worker has run there since its content was committed. */
      saved: z.boolean().optional(),
    })
    .optional(),
  /** One folder, or in a team one for each home folder. Never empty. */
  opened: z.array(openedSchema).optional(),
  /** New files of the worker's that git ignores, and that the change therefore lacks. The first hundred. */
  ignoredFiles: z.object({ paths: z.array(z.string()), keptIn: z.string() }).optional(),
  /** Files that the worker was given with conflict markers in them, until a check finds the markers gone. */
  conflicts: z.array(z.string()).optional(),
  /** The commit hook that last refused the change, and the tree that it was given. */
  refused: z.object({ hook: z.string(), tree: z.string() }).optional(),
  rounds: z.tuple([roundSchema], roundSchema),
});
