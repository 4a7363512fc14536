import * as z from 'zod';
import { budgetSchema } from '../src/base/budget.ts';
import { attemptSchema } from './attempt.ts';
import { commonFields, launchSettingsSchema, providerSchema } from './common.ts';
import { riskKindSchema } from './evidence.ts';

export const RUNNING_STATUSES = ['QUEUED', 'WORKING', 'CHECKING', 'REVIEWING', 'LANDING'] as const;
export const DECISION_STATUSES = ['NEEDS_INPUT', 'VERIFIED', 'NEEDS_REVIEW'] as const;
const FINAL_STATUSES = ['LANDED', 'PR_OPENED', 'CANCELLED', 'FAILED'] as const;

const statusSchema = z.enum([...RUNNING_STATUSES, ...DECISION_STATUSES, ...FINAL_STATUSES]);
export type TaskStatus = z.infer<typeof statusSchema>;
export type RunningStatus = (typeof RUNNING_STATUSES)[number];

const reasonSchema = z.enum([
  ...['plan_approval', 'question', 'auth', 'quota', 'budget', 'push_needed'],
  ...[
    'checks_failed',
    'could_not_check',
    'no_checks',
    'no_changes',
    'conflict',
    'hook_refused',
    ...riskKindSchema.options,
  ],
  ...['timed_out', 'worker_failed', 'dependency_failed', 'service_closed'],
] as const);
export type TaskReason = z.infer<typeof reasonSchema>;

/** A working tree without the files that a commit or a push would leave behind. `paths` names the first few. */
const partialSnapshotSchema = z.object({
  lacks: z.enum(['untracked', 'uncommitted']),
  commit: z.string(),
  tree: z.string(),
  paths: z.string(),
});
export type PartialSnapshot = z.infer<typeof partialSnapshotSchema>;

/** What a person last asked of the task: to start, to go on, or to land. */
const requestSchema = z.object({
  /** Counts from 1. A later request runs the checks afresh. */
  number: z.number(),
  /** The step that a queued task goes to, or that a waiting one returns to. */
  step: z.enum(['WORKING', 'CHECKING', 'REVIEWING']),
  /** The change is first moved onto the branch's tip. */
  catchUp: z.boolean().optional(),
  /** The worker gets no turn, nor does the verifier without `mayReview`. */
  checkOnly: z.boolean().optional(),
  mayReview: z.boolean().optional(),
  /** Automatic repairs since it was asked. */
  repairs: z.number(),
});
export type TaskRequest = z.infer<typeof requestSchema>;

const taskAttemptSchema = attemptSchema.extend({
  /** How it ended, or how far its contender is. Absent on the one that the task stands on: the task's status says that. */
  standing: z
    .object({
      status: statusSchema,
      reason: reasonSchema.optional(),
      detail: z.string().optional(),
      step: requestSchema.shape.step,
    })
    .optional(),
});
export type Attempt = z.infer<typeof taskAttemptSchema>;

/** A worker that is in line to take over, and the keys that the task then needs. */
const fallbackSchema = z.object({ worker: providerSchema, keys: z.array(z.string()) });

/** The agent's turn in progress, so that a supervisor which takes over finds it. It ends with the status. */
const turnSchema = z.object({
  /** Of a local agent. Recorded before the handoff is made. */
  handoffId: z.string().optional(),
  /** How often the agent was killed and started again. */
  interruptions: z.number().optional(),
  /** Of a cloud worker. */
  deadline: z.string().optional(),
});

const landingSchema = z.object({
  mode: z.enum(['merge', 'pr']),
  acceptedRisks: z.array(riskKindSchema),
  /** Nobody waits for this one task, so a conflict or a failure goes back to its worker. */
  isUnattended: z.boolean().optional(),
  /** It gave trouble in a batch, and lands by itself afterwards. */
  isAlone: z.boolean().optional(),
  /** What the user's commit hooks made of it. */
  draft: z.object({ tree: z.string(), message: z.string() }).optional(),
  /** Recorded before the branch moves from `parent`, so that recovery can ask git what happened. */
  commit: z.string().optional(),
  parent: z.string().optional(),
  /** The tasks that land together. The branch moves to `top`, whose `tree` is the one that was checked. */
  batch: z.object({ ids: z.array(z.string()), top: z.string(), tree: z.string() }).optional(),
  /** Why it did not happen, when the change itself is not at fault. */
  problem: z.string().optional(),
  url: z.string().optional(),
});

/** An open pull request that the task has gone back to work on. */
const pullRequestSchema = z.object({
  url: z.string(),
  /** The newest commit of its branch that the change includes, and that commit's tree. */
  head: z.string(),
  tree: z.string(),
  /** Its failed checks and its comments, as last read. Others wrote this. */
  feedback: z.string().optional(),
  /** The comments that the worker has been given. */
  heard: z.array(z.string()),
});
export type PullRequest = z.infer<typeof pullRequestSchema>;

export const taskSchema = z.looseObject({
  ...commonFields,
  kind: z.literal('task'),
  status: statusSchema,
  reason: reasonSchema.optional(),
  repoPath: z.string(),
  /** Of a team's task: the URL of its repository. `repoPath` is then the mirror in the reader's own home folder. */
  remote: z.string().optional(),
  /** Of a team's task: whose commit it will be. */
  author: z.object({ name: z.string(), email: z.string() }).optional(),
  /** The runner that took it last. The folders and the session of its local worker are in that one's home. */
  runner: z.object({ id: z.string(), name: z.string(), home: z.string() }).optional(),

  goal: z.string(),
  acceptanceCriteria: z.array(z.string()),
  files: z.array(z.string()),
  /** The user's own words for the commit: its subject from when it was delegated, or all of it from the last landing. */
  commitSubject: z.string().optional(),
  commitMessage: z.string().optional(),
  /** The folder of the repository that it was delegated from, unless that is the top. */
  askedFrom: z.string().optional(),
  suite: z.string().optional(),
  /** Globs and names of the existing tests that the change is meant to alter or delete. */
  mayChangeTests: z.array(z.string()).optional(),
  /** Set when it is to land by itself, once it is verified with no risk. */
  land: z.enum(['auto', 'pr']).optional(),
  maxRepairs: z.number(),
  /** For all its attempts and reviews together. */
  budget: budgetSchema.optional(),
  /** Of a team's task: the day's budget in its member's profile, which no runner can read. */
  dayBudget: budgetSchema.optional(),
  timeoutSec: z.number(),
  after: z.array(z.string()),
  origin: z.enum(['delegate', 'ref', 'patch', 'session', 'working_tree', 'undo']),
  /** The landed task that this one reverts. */
  undoes: z.object({ id: z.string(), commit: z.string() }).optional(),
  /** The task that was started to revert this one. It is undone once that has landed. */
  undoneBy: z.string().optional(),
  verifier: providerSchema.optional(),
  /** Copied into `supervision` whenever the task is queued. */
  launchSettings: launchSettingsSchema,
  /** Those of its keys that the checks need. No agent runs in a landing, so that waits for no other. */
  checkKeys: z.array(z.string()).optional(),
  /** Where it lands. Absent when HEAD was detached. */
  branch: z.string().optional(),
  /** The ref that was verified was part of that branch already, so there is nothing to land. */
  isOnBranch: z.boolean().optional(),

  /** Of a working tree: what else has to pass. */
  partialSnapshots: z.array(partialSnapshotSchema).optional(),
  /** Of a change that is checked before a push: the newest commit that the push would send. */
  unpushedTip: z.string().optional(),

  /** What a person has said since the goal. It amends the goal, for the worker and the verifier alike. */
  replies: z.array(z.object({ asked: z.string().optional(), text: z.string() })).optional(),
  request: requestSchema,
  /** The commit that the work starts from; a task with `after` learns it when it starts. */
  base: z.string().optional(),
  attempts: z.tuple([taskAttemptSchema], taskAttemptSchema),
  /** The number of the attempt that it stands on, if that is not simply the first. 0 while several compete. */
  chosen: z.number().optional(),
  /** Why that one, in a line. */
  choice: z.string().optional(),
  fallbacks: z.array(fallbackSchema).optional(),
  /** Set on a contender: the task for which it runs one attempt. No list has it. */
  taskId: z.string().optional(),
  turn: turnSchema.optional(),
  landing: landingSchema.optional(),
  pullRequest: pullRequestSchema.optional(),
  warnings: z.array(z.string()),

  /** Whoever made it had a desktop or a notify command, or their team had a channel. */
  notifies: z.boolean().optional(),
  /** It has come to rest, and nobody has been told. Written with the status, so no kill comes between the two. */
  untold: z.boolean().optional(),
});
export type TaskRecord = z.infer<typeof taskSchema>;
export type Landing = z.infer<typeof landingSchema>;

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

/** Over, without its work having gone anywhere. */
export function hasStopped(status: string): boolean {
  return status === 'CANCELLED' || status === 'FAILED';
}

/** In a team: the member who asked for it. */
export function memberOf({ timeline }: Pick<TaskRecord, 'timeline'>): string | undefined {
  return timeline[0]?.by;
}

/** The line by which a landed commit names its task. */
export function jobTrailer(id: string): string {
  return `Dev-Triangle-Job: ${id}`;
}

export function hasWorked({ timeline }: TaskRecord): boolean {
  return timeline.some(({ status }) => status === 'WORKING');
}
