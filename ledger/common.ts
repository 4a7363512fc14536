import * as z from 'zod';

/** A field that the original, or a person, may have left out or filled with anything. The stored value is kept. */
export function lenient<S extends z.ZodType>(schema: S) {
  return schema.nullish().catch(undefined);
}

/** A pid alone can be reused; with its start time it names one process. */
export const processIdSchema = z.object({ pid: z.number(), started: z.string() });
export type ProcessId = z.infer<typeof processIdSchema>;

/** A process's hold on a job. One that was stored without a host is of the host that reads it. */
const leaseSchema = z.object({
  ...processIdSchema.shape,
  host: z.string().optional(),
  expiresAt: z.string().optional(),
});
export type Lease = z.infer<typeof leaseSchema>;

/** A provider as the profile resolved it when the job was created. `env` holds names, never values. */
export const providerSchema = z.looseObject({
  name: z.string(),
  kind: z.string(),
  command: z.array(z.string()).optional(),
  args: z.array(z.string()).optional(),
  model: z.string().optional(),
  env: z.array(z.string()),
  /** Choices for one run that only this kind's adapter understands. */
  options: z.record(z.string(), z.string()).optional(),
});
export type ProviderConfig = z.infer<typeof providerSchema>;

export const usageSchema = z.object({
  inputTokens: z.number().optional(),
  outputTokens: z.number().optional(),
  costUsd: z.number().optional(),
});
export type Usage = z.infer<typeof usageSchema>;

/** What is known of the end of a usage limit. */
export const usageLimitSchema = z.object({
  /** An ISO time. */
  resetsAt: z.string().optional(),
  /** It does not reset: somebody has to pay. */
  isOutOfCredit: z.boolean().optional(),
});
export type UsageLimit = z.infer<typeof usageLimitSchema>;

export const confinementSchema = z.object({
  sandboxed: z.boolean(),
  /** What the sandbox refused or, without one, what changed in the user's checkout. */
  notices: z.array(z.string()).optional(),
});
export type Confinement = z.infer<typeof confinementSchema>;

export const verdictSchema = z.enum(['pass', 'fail']);
export type Verdict = z.infer<typeof verdictSchema>;

/** What lets any process start a job as its creator would. */
export const launchSettingsSchema = z.object({
  maxParallel: z.number(),
  /** PATH and other settings that are no secret. An empty value means unset. */
  environment: z.record(z.string(), z.string()),
  /** The names of the variables without which the job must not start. */
  keys: z.array(z.string()),
  /** Sixteen bits of each key's hash: enough to tell another project's value, too few to give this one away. */
  fingerprints: z.record(z.string(), z.string()).optional(),
});
export type LaunchSettings = z.infer<typeof launchSettingsSchema>;

/** Present exactly while a record has a supervisor or waits for one. The status cannot tell that: callers may set it. */
const supervisionSchema = z.looseObject({
  ...launchSettingsSchema.shape,
  /** Tasks that have to land first. */
  after: z.array(z.string()).optional(),
  /** Jobs of one lane run one at a time, and take no slot. */
  lane: z.string().optional(),
  /** It lets the other jobs of its lane go first. */
  goesLast: z.boolean().optional(),
  owner: leaseSchema.optional(),
  /** Set while the job waits for a process that has its keys: the status to go on from. */
  resumeStatus: z.string().optional(),
  /** Supervisors that were started since the job's status last changed. */
  starts: z.number().optional(),
});
export type Supervision = z.infer<typeof supervisionSchema>;

/** A task's place in the team's queue: a workflow of the engine. A runner works on the task only while this names it. */
export const entrySchema = z.object({
  id: z.string(),
  queue: z.string(),
  lane: z.string().optional(),
  goesLast: z.boolean().optional(),
  /** What a runner has to offer. */
  needs: z.array(z.string()),
});
export type Entry = z.infer<typeof entrySchema>;

const timelineEntrySchema = z.looseObject({
  at: z.string(),
  status: z.string(),
  reason: z.string().optional(),
  round: z.number().optional(),
  /** Of a task: the event that led to this status. */
  event: z.string().optional(),
  /** Of a task with several workers: whose attempt it stood on. */
  worker: z.string().optional(),
  /** In a team: who asked for it. */
  by: z.string().optional(),
  detail: z.string().optional(),
});

export const commonFields = {
  id: z.string(),
  provider: z.string().catch('unknown'),
  title: z.string().catch(''),
  status: z.string().catch('UNKNOWN'),
  /** A stable word for why the record has its status. */
  reason: lenient(z.string()),
  /** The same in a sentence. */
  detail: lenient(z.string()),
  repoPath: lenient(z.string()),
  requestKey: lenient(z.string()),
  notes: z.array(z.unknown()).catch([]),
  createdAt: lenient(z.string()),
  updatedAt: lenient(z.string()),
  /** The record's place in the order of creation. */
  sequence: z.number(),
  revision: z.number(),
  timeline: z.array(timelineEntrySchema).catch([]),
  supervision: supervisionSchema.optional().catch(undefined),
  entry: entrySchema.optional().catch(undefined),
  /** Raised by every claim, cancel and new request. A supervisor writes only while this is the epoch that it claimed. */
  epoch: z.number().optional().catch(undefined),
};

export function now(): string {
  return new Date().toISOString();
}

export function withNote(record: { notes: unknown[] }, text: string): { notes: unknown[] } {
  return { notes: [...record.notes, { at: now(), text }] };
}
