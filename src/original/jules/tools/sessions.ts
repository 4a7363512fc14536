import * as z from 'zod';
import { defineTool } from '../../../base/tool.ts';
import { name, prose } from '../../../base/validate.ts';
import { refuseInsideWorker } from '../../../scheduler/queue.ts';
import type { Runtime } from '../../../system/runtime.ts';
import { prompt, session } from './arguments.ts';

const core = () => import('../sessions.ts');

function delegating({ env }: Runtime) {
  refuseInsideWorker(env);
  return core();
}

/** The service refuses MANUAL and NONE, which callers use to mean the default. */
const automationMode = name(40)
  .toUpperCase()
  .refine(
    (mode) => ['AUTO_CREATE_PR', 'AUTOMATION_MODE_UNSPECIFIED', 'MANUAL', 'NONE'].includes(mode),
    'must be AUTO_CREATE_PR, or left out',
  )
  .transform((mode) => (mode === 'AUTO_CREATE_PR' ? ('AUTO_CREATE_PR' as const) : undefined));

export const createSession = defineTool({
  name: 'jules_create_session',
  description: 'Start a Jules session, then job_wait. Unchecked: prefer task_delegate.',
  effect: 'adds',
  openWorld: true,
  input: {
    prompt,
    title: prose(1000).optional(),
    source: name(300).optional().describe('owner/repo'),
    startingBranch: name(255).optional(),
    requirePlanApproval: z.boolean().default(true),
    automationMode: automationMode.optional().describe('AUTO_CREATE_PR or omit'),
    requestKey: name(200).optional().describe('Makes a retry safe'),
  },
  returns: 'job, session',
  run: async (args, runtime: Runtime, { signal }) => (await delegating(runtime)).openSession(args, runtime, signal),
});

export const getSession = defineTool({
  name: 'jules_get_session',
  description: "Get a session's state, plan or question.",
  effect: 'reads',
  openWorld: true,
  input: { session },
  returns:
    'job, session, phase (working, plan_approval, question, paused, done or failed), ' +
    'detail? (the plan, question, last word or cause of failure)',
  run: async (args, runtime: Runtime, { signal }) => (await core()).getSession(args, runtime, signal),
});

export const sendMessage = defineTool({
  name: 'jules_send_message',
  description: 'Answer a session, or ask it for more.',
  effect: 'adds',
  openWorld: true,
  input: { session, prompt },
  returns: 'session, sent, response',
  run: async (args, runtime: Runtime, { signal }) => (await delegating(runtime)).messageSession(args, runtime, signal),
});

export const approvePlan = defineTool({
  name: 'jules_approve_plan',
  description: "Approve a session's pending plan.",
  effect: 'adds',
  openWorld: true,
  input: { session },
  returns: 'session, approved, response',
  run: async (args, runtime: Runtime, { signal }) => (await delegating(runtime)).approveSession(args, runtime, signal),
});
