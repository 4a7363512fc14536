import { basename, join } from 'node:path';
import type { HandoffLaunch, HandoffRecord } from '../../ledger/handoff.ts';
import { runFolderOf } from '../../ledger/result-path.ts';
import { TriangleError } from '../base/errors.ts';
import { readText } from '../base/files.ts';
import { type HomePaths, jobFolder } from '../base/home.ts';
import { ownProgram } from '../base/install.ts';
import { redact } from '../base/redact.ts';
import type { AgentRun, LocalAgent } from '../providers/contract.ts';
import { narrowEnvironment, pickVariables } from '../system/environment.ts';
import type { Runtime } from '../system/runtime.ts';
import { buildPrompt } from './prompt.ts';

const MAX_BRIEF_BYTES = 4 * 2 ** 20;

export function handoffFiles(paths: HomePaths, handoff: HandoffRecord) {
  const spool = runFolderOf(paths, handoff);
  return { spool, log: join(jobFolder(paths.logs, handoff.taskId ?? handoff.id), `${basename(spool)}.log`) };
}

/** Everything that the agent is given, and nothing else of ours. */
export async function describeRun(
  { env, paths }: Runtime,
  agent: LocalAgent,
  handoff: HandoffRecord,
  { provider, role, folder, timeoutSec, resumeSession, stateKey }: HandoffLaunch,
  resultPath: string,
): Promise<AgentRun> {
  const { id } = handoff;
  const handoffPath = handoff.path ?? '';
  const brief = await readText(handoffPath, MAX_BRIEF_BYTES);
  if (brief === undefined) {
    throw new TriangleError('not_found', `The file of ${id} is missing (${handoffPath}). Create the handoff again.`);
  }
  // An editor stays open for later handoffs, so it must not be tied to this one.
  const ticket = !agent.handsOver?.(provider, env) && {
    DEV_TRIANGLE_HANDOFF: id,
    DEV_TRIANGLE_RESULT_PATH: resultPath,
    ...(handoff.taskId && { DEV_TRIANGLE_TASK: handoff.taskId }),
  };
  const reportEnv = { DEV_TRIANGLE_HOME: paths.home, ...ticket };
  return {
    config: provider,
    role,
    folder,
    prompt: buildPrompt({ id, role, handoffPath, resultPath, brief: redact(brief) }),
    handoffPath,
    resultPath,
    timeoutSec,
    resumeSession,
    reportServer: { name: 'dev-triangle-report', ...ownProgram('dev-triangle-report'), env: reportEnv },
    stateFolder: join(jobFolder(paths.logs, stateKey ?? handoff.taskId ?? id), `${role}-state`),
    env: {
      ...narrowEnvironment(env, provider.env),
      ...pickVariables(env, agent.settings),
      ...reportEnv,
      DEV_TRIANGLE_RESULT_PATH: resultPath,
    },
  };
}
