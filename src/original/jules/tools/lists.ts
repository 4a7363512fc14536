import * as z from 'zod';
import { defineTool } from '../../../base/tool.ts';
import { name } from '../../../base/validate.ts';
import type { Runtime } from '../../../system/runtime.ts';
import { paging, session } from './arguments.ts';

const core = () => import('../lists.ts');
const timeSchema = z.iso.datetime({ offset: true });

export const listSources = defineTool({
  name: 'jules_list_sources',
  description: 'List the repositories that Jules can reach.',
  effect: 'reads',
  openWorld: true,
  input: { ...paging(30), filter: name(1000).optional() },
  returns: 'sources (at most 20 branches each, then branchCount), nextPageToken',
  run: async (args, runtime: Runtime, { signal }) => (await core()).listSources(args, runtime, signal),
});

export const listSessions = defineTool({
  name: 'jules_list_sessions',
  description: 'List Jules sessions.',
  effect: 'reads',
  openWorld: true,
  input: paging(20),
  returns: 'sessions, nextPageToken',
  run: async (args, runtime: Runtime, { signal }) => (await core()).listSessions(args, runtime, signal),
});

export const listActivities = defineTool({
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
  run: async (args, runtime: Runtime, { signal }) => (await core()).listActivities(args, runtime, signal),
});
