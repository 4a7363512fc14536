import { TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import { clip, oneLine } from '../base/text.ts';
import { type RunResult, run } from '../system/process.ts';

const PROBE_TIMEOUT_MS = 30_000;
const MAX_PROBE_BYTES = 2 ** 20;

/** An agent's program as it was found, with the arguments that a profile's `command` puts before ours. */
export interface AgentProgram {
  command: string;
  leadingArgs: string[];
}

/** Asks the program something that starts no work, such as its version. */
export function probe({ command, leadingArgs }: AgentProgram, args: string[], env: Env): Promise<RunResult> {
  return run(command, [...leadingArgs, ...args], { env, timeoutMs: PROBE_TIMEOUT_MS, maxOutputBytes: MAX_PROBE_BYTES });
}

/** Throws `program_not_found` when the file is there and cannot run, as after a broken install. */
export async function readVersion(program: AgentProgram, env: Env): Promise<string | undefined> {
  const { exitCode, timedOut, stdout, stderr } = await probe(program, ['--version'], env);
  if (exitCode === 0) return /\d+\.\d+\.\d+[\w.-]*/.exec(stdout)?.[0];
  const cause = timedOut ? 'it did not answer' : clip(oneLine(stderr || stdout), 300) || 'it printed nothing';
  throw new TriangleError('program_not_found', `${program.command} --version failed (${cause}). Install it again.`);
}
