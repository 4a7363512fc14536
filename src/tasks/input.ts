import * as z from 'zod';
import { budgetText } from '../base/budget.ts';
import { listOf, name, requestKey, requiredProse, seconds, textList } from '../base/validate.ts';

const repoPath = name().describe('Absolute');
const verifier = name(200).optional().describe('Provider, or "none"');
const suite = name(200).optional();
const jobId = name(200);
const tree = name(64).optional().describe("The card's; refused if replaced");
const mayChangeTests = listOf(name(1000), 100).optional().describe('Globs or names of tests meant to change');

export const delegateInput = {
  goal: requiredProse(100_000),
  title: requiredProse(200).optional().describe("The user's commit subject"),
  repoPath,
  worker: name(200).optional().describe(`Default: the profile's. "auto": by track record`),
  workers: z.array(name(200)).min(1).max(8).optional().describe('Instead: each tries, the best wins'),
  verifier,
  acceptanceCriteria: textList.optional(),
  files: textList.optional(),
  suite,
  mayChangeTests,
  land: z.enum(['auto', 'pr']).optional().describe('Land once verified with no risk. Only if the user asks'),
  maxRepairs: z.int().min(0).max(10).default(2),
  budget: budgetText.optional().describe('Such as "$5" or "2M tokens"'),
  timeoutSec: seconds.positive().optional().describe('Per agent turn'),
  after: z.array(jobId).max(100).optional().describe('Start once these tasks have landed'),
  requestKey,
};

export type Delegation = z.output<z.ZodObject<typeof delegateInput>>;

export const verifyInput = {
  repoPath,
  ref: name(1000).optional(),
  patchPath: name().optional(),
  session: name(200).optional().describe('Cloud session id'),
  base: name(1000).optional(),
  verifier,
  suite,
  mayChangeTests,
  goal: requiredProse(100_000).optional().describe('What the change is for'),
  requestKey,
};

export const replyInput = {
  jobId,
  message: requiredProse(100_000).optional(),
  approvePlan: z.boolean().optional(),
  recheck: z.boolean().optional().describe("Only check again, on the branch's tip"),
  budget: budgetText.optional().describe('A new total. Only if the user asks'),
  attempt: z.int().min(1).optional().describe('Choose this one instead'),
  tree,
  asked: name(64).optional().describe('The same for a plan or question'),
};

export const landOneInput = {
  jobId,
  mode: z.enum(['merge', 'pr']).default('merge'),
  acceptRisks: z.array(name(100)).max(20).optional().describe("The card's risks. Only with the user's consent"),
  message: requiredProse(20_000).optional().describe("The user's commit message"),
  tree,
};

export const landInput = {
  ...landOneInput,
  jobId: jobId.optional(),
  jobIds: z.array(jobId).min(1).max(100).optional(),
  repoPath: name().optional().describe('Instead: all that are ready there'),
};
