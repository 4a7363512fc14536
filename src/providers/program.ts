import { homedir, tmpdir } from 'node:os';
import type { ProviderConfig } from '../../ledger/common.ts';
import { TriangleError } from '../base/errors.ts';
import { exists } from '../base/files.ts';
import { type Env, userPath } from '../base/home.ts';
import { clip, oneLine } from '../base/text.ts';
import { narrowEnvironment, pickVariables } from '../system/environment.ts';
import { findProgram, type RunResult, run } from '../system/process.ts';

const PROBE_TIMEOUT_MS = 60_000;
const MAX_PROBE_BYTES = 2 ** 20;

/** An agent's program as it was found, with the arguments that a profile's `command` puts before ours. */
export interface AgentProgram {
  command: string;
  leadingArgs: string[];
}

/** The absolute path of the first of these programs that is installed. */
export async function findFirst(commands: string[], env: Env): Promise<string | undefined> {
  for (const command of commands) {
    const found = await findProgram(command.startsWith('~') ? userPath(command) : command, env);
    if (found) return found;
  }
  return undefined;
}

/** The environment that a job gives an agent, less the job's own variables. */
export function agentEnvironment(env: Env, config: ProviderConfig, settings: readonly string[]): Env {
  return { ...narrowEnvironment(env, config.env), ...pickVariables(env, settings) };
}

/** The home folder of a program that has this environment. */
export function userHome(env: Env): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
}

/** Asks the program something that starts no work, such as its version. */
export async function probe({ command, leadingArgs }: AgentProgram, args: string[], env: Env): Promise<RunResult> {
  // Not in our own folder, which may be a project whose settings would load.
  const cwd = (await exists(userHome(env))) ? userHome(env) : tmpdir();
  return run(command, [...leadingArgs, ...args], {
    cwd,
    env,
    timeoutMs: PROBE_TIMEOUT_MS,
    maxOutputBytes: MAX_PROBE_BYTES,
  });
}

/** Throws `program_not_found` when the file is there and cannot run, as after a broken install. */
export async function readVersion(program: AgentProgram, env: Env): Promise<string | undefined> {
  const { exitCode, timedOut, stdout, stderr } = await probe(program, ['--version'], env);
  if (exitCode === 0) return /\d+\.\d+\.\d+[\w.-]*/.exec(stdout)?.[0];
  const cause = timedOut ? 'it did not answer' : clip(oneLine(stderr || stdout), 300) || 'it printed nothing';
  throw new TriangleError('program_not_found', `${program.command} --version failed (${cause}). Install it again.`);
}
