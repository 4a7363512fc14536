import * as z from 'zod';
import { defineTool, type Tool } from '../../base/tool.ts';
import { name, prose, requiredProse } from '../../base/validate.ts';
import { refuseInsideWorker } from '../../scheduler/queue.ts';
import type { Runtime } from '../../system/runtime.ts';

const lists = () => import('./lists.ts');
const sessions = () => import('./sessions.ts');
const outputs = () => import('./outputs.ts');

/** `sessions`, for a call that sets Jules to work, which a worker may not do. */
function delegating({ env }: Runtime) {
  refuseInsideWorker(env);
  return sessions();
}

const session = name(200);
const prompt = requiredProse(100_000);
const timeSchema = z.iso.datetime({ offset: true });

function paging(defaultSize: number) {
  return { pageSize: z.int().min(1).max(100).default(defaultSize), pageToken: name(2000).optional() };
}

/** The service refuses MANUAL and NONE, which callers use to mean the default. */
const automationMode = name(40)
  .toUpperCase()
  .refine(
    (mode) => ['AUTO_CREATE_PR', 'AUTOMATION_MODE_UNSPECIFIED', 'MANUAL', 'NONE'].includes(mode),
    'must be AUTO_CREATE_PR, or left out',
  )
  .transform((mode) => (mode === 'AUTO_CREATE_PR' ? ('AUTO_CREATE_PR' as const) : undefined));

const fileName = name(120)
  .refine((text) => !/[/\\:*?"<>|]|^\./.test(text), 'must be a plain file name, with no folder')
  .refine((text) => !/^task-[0-9a-z]{10}\b/i.test(text), "must not start with a task's id, which names its own patch");

export const createInput = {
  prompt,
  title: prose(1000).optional(),
  source: name(300).optional().describe('owner/repo'),
  startingBranch: name(255).optional(),
  requirePlanApproval: z.boolean().default(true),
  automationMode: automationMode.optional().describe('AUTO_CREATE_PR or omit'),
  requestKey: name(200).optional().describe('Makes a retry safe'),
};

const listSources = defineTool({
  name: 'jules_list_sources',
  description: 'List the repositories that Jules can reach.',
  effect: 'reads',
  openWorld: true,
  input: { ...paging(30), filter: name(1000).optional() },
  returns: 'sources (at most 20 branches each, then branchCount), nextPageToken',
  run: async (args, runtime: Runtime, { signal }) => (await lists()).listSources(args, runtime, signal),
});

const listSessions = defineTool({
  name: 'jules_list_sessions',
  description: 'List Jules sessions.',
  effect: 'reads',
  openWorld: true,
  input: paging(20),
  returns: 'sessions, nextPageToken',
  run: async (args, runtime: Runtime, { signal }) => (await lists()).listSessions(args, runtime, signal),
});

const createSession = defineTool({
  name: 'jules_create_session',
  description: 'Start a Jules session, then job_wait. Unchecked: prefer task_delegate.',
  effect: 'adds',
  openWorld: true,
  input: createInput,
  returns: 'job, session',
  run: async (args, runtime: Runtime, { signal }) => (await delegating(runtime)).openSession(args, runtime, signal),
});

const getSession = defineTool({
  name: 'jules_get_session',
  description: "Get a session's state, plan or question.",
  effect: 'reads',
  openWorld: true,
  input: { session },
  returns:
    'job, session, phase (working, plan_approval, question, paused, done or failed), ' +
    'detail? (the plan, question, last word or cause of failure)',
  run: async (args, runtime: Runtime, { signal }) => (await sessions()).getSession(args, runtime, signal),
});

const listActivities = defineTool({
  name: 'jules_list_activities',
  description: "Read a session's plans, messages and progress.",
  effect: 'reads',
  openWorld: true,
  input: {
    session,
    ...paging(50),
    createTime: name(40)
      .refine((text) => timeSchema.safeParse(text).success, 'must be a time such as 2026-06-01T10:00:00Z')
      .optional()
      .describe('Only those after'),
  },
  returns: 'activities (oldest first, with sizes in place of diffs and media), nextPageToken',
  run: async (args, runtime: Runtime, { signal }) => (await lists()).listActivities(args, runtime, signal),
});

const sendMessage = defineTool({
  name: 'jules_send_message',
  description: 'Answer a session, or ask it for more.',
  effect: 'adds',
  openWorld: true,
  input: { session, prompt },
  returns: 'session, sent, response',
  run: async (args, runtime: Runtime, { signal }) => (await delegating(runtime)).messageSession(args, runtime, signal),
});

const approvePlan = defineTool({
  name: 'jules_approve_plan',
  description: "Approve a session's pending plan.",
  effect: 'adds',
  openWorld: true,
  input: { session },
  returns: 'session, approved, response',
  run: async (args, runtime: Runtime, { signal }) => (await delegating(runtime)).approveSession(args, runtime, signal),
});

const getOutputs = defineTool({
  name: 'jules_get_outputs',
  description: "Get a session's pull request and changes.",
  effect: 'reads',
  openWorld: true,
  input: { session, includePatches: z.boolean().default(false) },
  returns:
    'job, session, outputs, patches? [{activity, createTime, source, baseCommitId, suggestedCommitMessage, ' +
    'unidiffPatch, truncated?, patchPath?, warning?}] (only the newest, which holds the whole change)',
  run: async (args, runtime: Runtime, { signal }) => (await outputs()).getOutputs(args, runtime, signal),
});

const saveLatestPatch = defineTool({
  name: 'jules_save_latest_patch',
  description: "Save a session's whole patch to a file.",
  effect: 'adds',
  routine: true,
  openWorld: true,
  input: { session, fileName: fileName.optional() },
  returns: 'session, patchPath, baseCommitId, suggestedCommitMessage, activity',
  run: async (args, runtime: Runtime, { signal }) => (await outputs()).saveLatestPatch(args, runtime, signal),
});

export const julesTools: Tool<Runtime>[] = [
  listSources,
  listSessions,
  createSession,
  getSession,
  listActivities,
  sendMessage,
  approvePlan,
  getOutputs,
  saveLatestPatch,
];
