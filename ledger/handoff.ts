import * as z from 'zod';
import {
  commonFields,
  confinementSchema,
  lenient,
  providerSchema,
  usageLimitSchema,
  usageSchema,
  verdictSchema,
} from './common.ts';

/** How an agent's run ended, judged from its output and not from its exit code alone. */
export const endingSchema = z.enum(['finished', 'refused', 'auth', 'quota', 'timed_out', 'failed', 'interrupted']);
export type Ending = z.infer<typeof endingSchema>;

const texts = z.array(z.string()).catch([]);

/** What the agent said, cut to size. The whole is in the result file. */
const submittedResultSchema = z.looseObject({
  at: lenient(z.string()),
  status: z.string().catch('COMPLETED'),
  verdict: verdictSchema.optional().catch(undefined),
  recommendation: lenient(z.string()),
  summary: z.string().catch(''),
  commandsRun: texts,
  findings: texts,
  followUps: texts,
});
export type SubmittedResult = z.infer<typeof submittedResultSchema>;

/** All that a supervisor needs to start the run, or to adopt it. */
const launchSchema = z.looseObject({
  provider: providerSchema,
  role: z.enum(['worker', 'verifier']),
  folder: z.string(),
  timeoutSec: z.number(),
  resumeSession: z.string().optional(),
  /** Names the folder of the agent's own files, which outlasts a run and is no other worker's. Default: the job's id. */
  stateKey: z.string().optional(),
});
export type HandoffLaunch = z.infer<typeof launchSchema>;

const lastRunSchema = z.looseObject({
  startedAt: lenient(z.string()),
  finishedAt: lenient(z.string()),
  exitCode: lenient(z.number()),
  ending: endingSchema.optional().catch(undefined),
  limit: usageLimitSchema.optional().catch(undefined),
  version: lenient(z.string()),
  sessionId: lenient(z.string()),
  /** The session that it was to resume had ceased to exist, so nothing was done. */
  sessionGone: lenient(z.boolean()),
  finalMessage: lenient(z.string()),
  usage: usageSchema.optional().catch(undefined),
  usageIsCumulative: lenient(z.boolean()),
  confinement: confinementSchema.optional().catch(undefined),
  stdoutTail: lenient(z.string()),
  stderrTail: lenient(z.string()),
});

/** One run of a local agent. */
export const handoffSchema = z.looseObject({
  ...commonFields,
  kind: z.literal('handoff'),
  path: lenient(z.string()),
  resultPath: lenient(z.string()),
  sourceJobId: lenient(z.string()),
  /** The task that made this handoff, and whose supervisor runs it. */
  taskId: lenient(z.string()),
  round: lenient(z.number()),
  /** How often it has been queued. */
  attempt: z.number().optional().catch(undefined),
  launch: launchSchema.optional().catch(undefined),
  lastRun: lenient(lastRunSchema),
  submittedResult: lenient(submittedResultSchema),
  /** The hash of the result file that `submittedResult` came from. */
  resultDigest: lenient(z.string()),
});
export type HandoffRecord = z.infer<typeof handoffSchema>;

export const OPEN_STATUSES = ['READY', 'QUEUED', 'NEEDS_INPUT', 'RUNNING', 'LAUNCHED', 'AWAITING_RESULT'];

/** Whether a report is still expected. */
export function awaitsReport(handoff: HandoffRecord): boolean {
  return !handoff.submittedResult && OPEN_STATUSES.includes(handoff.status);
}
