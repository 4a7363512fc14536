import * as z from 'zod';
import { name, prose, requiredProse, seconds } from '../base/validate.ts';

export const jobId = name(200);

export const listInput = {
  provider: name(200).optional(),
  status: name(200).optional(),
  repoPath: name().optional(),
  limit: z.int().min(1).max(100_000).default(50),
  cursor: name(100).optional().describe('nextCursor, for older ones'),
};

export const updateInput = {
  jobId,
  status: requiredProse(100).optional(),
  notes: prose(10_000).optional(),
};

export const waitInput = {
  jobIds: z.array(jobId).min(1).max(100).optional(),
  repoPath: name().optional().describe('Instead: all that run there'),
  until: z.enum(['any', 'all']).default('any'),
  timeoutSec: seconds.default(240),
};

export const readInput = {
  jobId,
  part: z.enum(['patch', 'log', 'checks', 'report']),
  attempt: z.int().min(1).optional(),
  offset: z.int().min(0).default(0).describe('nextOffset'),
};
