import { dirname, isAbsolute } from 'node:path';
import type { HandoffRecord } from '../../ledger/handoff.ts';
import { inboxOf } from '../../ledger/result-path.ts';
import type { AgentRun, LocalAgent } from '../providers/contract.ts';
import type { Runtime } from '../system/runtime.ts';
import type { Reach } from '../workspaces/sandbox/run.ts';

/**
 * What an agent may touch. Of our home folder that is its brief, the files of its launch, and an inbox of its own.
 * A handoff that belongs to no task was sent to the user's checkout, often to apply a saved patch there.
 */
export async function reachOf(
  { env, paths }: Runtime,
  agent: LocalAgent,
  handoff: HandoffRecord,
  run: AgentRun,
): Promise<Reach> {
  const needs = await agent.needs?.(run);
  const { folder, config } = run;
  return {
    ...needs,
    repoPath: (handoff.taskId && handoff.repoPath) || folder,
    folder,
    isAgent: true,
    isUsersOwn: agent.handsOver?.(config, env),
    read: [run.handoffPath, run.stateFolder, ...(handoff.taskId ? [] : [paths.patches]), ...(needs?.read ?? [])],
    programs: [...(config.command ?? []).filter((word) => isAbsolute(word)), ...(needs?.programs ?? [])],
    inbox: { source: inboxOf(paths, handoff), path: dirname(run.resultPath) },
  };
}
