import type { Tool } from '../../../base/tool.ts';
import type { Runtime } from '../../../system/runtime.ts';
import { listActivities, listSessions, listSources } from './lists.ts';
import { getOutputs, saveLatestPatch } from './outputs.ts';
import { approvePlan, createSession, getSession, sendMessage } from './sessions.ts';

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
