import * as z from 'zod';
import { name, prose, requestKey, requiredProse, seconds, textList } from '../../base/validate.ts';

const handoff = name().describe('Id or file path');
/** Waits wake on file events. The argument stays for callers that send it. */
const pollIntervalSec = seconds.optional().describe('Ignored');

export const createInput = {
  objective: requiredProse(200_000),
  title: prose(10_000).optional(),
  repoPath: name().optional(),
  context: prose(500_000).optional(),
  files: textList.optional(),
  suggestedCommands: textList.optional(),
  acceptanceCriteria: textList.optional(),
  sourceJobId: name(200).optional(),
  requestKey,
};

export const runInput = {
  handoff,
  repoPath: name().optional(),
  command: name().optional().describe('An Antigravity binary'),
  promptArg: name(100).optional(),
  mode: name(100).optional(),
  windowMode: name(100).optional(),
  executionStyle: z.enum(['auto', 'agy_print', 'ide_chat', 'prompt_arg']).optional(),
  timeoutSec: seconds.positive().default(1800),
  waitForResult: z.boolean().default(false),
  resultPath: name().optional(),
  resultTimeoutSec: seconds.default(1800),
  pollIntervalSec,
  dryRun: z.boolean().default(false),
};

export const resultInput = {
  handoff: handoff.optional(),
  resultPath: name().optional(),
  waitTimeoutSec: seconds.default(0),
  pollIntervalSec,
};

export type Parsed<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;
