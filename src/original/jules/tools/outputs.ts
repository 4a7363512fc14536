import * as z from 'zod';
import { defineTool } from '../../../base/tool.ts';
import { name } from '../../../base/validate.ts';
import type { Runtime } from '../../../system/runtime.ts';
import { session } from './arguments.ts';

const core = () => import('../outputs.ts');

const fileName = name(120)
  .refine((text) => !/[/\\:*?"<>|]|^\./.test(text), 'must be a plain file name, with no folder')
  .refine((text) => !/^task-[0-9a-z]{10}\b/i.test(text), "must not start with a task's id, which names its own patch");

export const getOutputs = defineTool({
  name: 'jules_get_outputs',
  description: "Get a session's pull request and changes.",
  effect: 'reads',
  openWorld: true,
  input: { session, includePatches: z.boolean().default(false) },
  returns:
    'job, session, outputs, patches? [{activity, createTime, source, baseCommitId, suggestedCommitMessage, ' +
    'unidiffPatch, truncated?, patchPath?, warning?}] (only the newest, which holds the whole change)',
  run: async (args, runtime: Runtime, { signal }) => (await core()).getOutputs(args, runtime, signal),
});

export const saveLatestPatch = defineTool({
  name: 'jules_save_latest_patch',
  description: "Save a session's whole patch to a file.",
  effect: 'adds',
  routine: true,
  openWorld: true,
  input: { session, fileName: fileName.optional() },
  returns: 'session, patchPath, baseCommitId, suggestedCommitMessage, activity',
  run: async (args, runtime: Runtime, { signal }) => (await core()).saveLatestPatch(args, runtime, signal),
});
