import { homedir, tmpdir } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import type { ProviderConfig } from '../../ledger/common.ts';
import { TriangleError } from '../base/errors.ts';
import { exists } from '../base/files.ts';
import { type Env, userPath } from '../base/home.ts';
import { redact } from '../base/redact.ts';
import { clip, oneLine } from '../base/text.ts';
import { findProgram, type RunResult, run } from '../system/process.ts';
import { withoutLinks } from './transcript.ts';

const PROBE_TIMEOUT_MS = 60_000;
const MAX_PROBE_BYTES = 2 ** 20;

/** An agent's program as it was found, with the arguments that a profile's `command` puts before ours. */
export interface AgentProgram {
  command: string;
  leadingArgs: string[];
  /** How long it may take over a question. */
  timeoutMs?: number;
}

/** The absolute path of the first of these programs that is installed. */
export async function findFirst(commands: string[], env: Env): Promise<string | undefined> {
  for (const command of commands) {
    const found = await findProgram(command.startsWith('~') ? userPath(command) : command, env);
    if (found) return found;
  }
  return undefined;
}

/** The first of these places that holds the program of this provider. */
export async function findAgent(places: string[], config: ProviderConfig, env: Env): Promise<AgentProgram | undefined> {
  const command = await findFirst(places, env);
  return command ? { command, leadingArgs: config.command?.slice(1) ?? [] } : undefined;
}

/** The home folder of a program that has this environment. */
export function userHome(env: Env): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
}

/** Asks the program something that starts no work, such as its version. */
export async function probe(program: AgentProgram, args: string[], env: Env, input?: string): Promise<RunResult> {
  const { command, leadingArgs, timeoutMs = PROBE_TIMEOUT_MS } = program;
  // Not in our own folder, which may be a project whose settings would load.
  const cwd = (await exists(userHome(env))) ? userHome(env) : tmpdir();
  return run(command, [...leadingArgs, ...args], { cwd, env, input, timeoutMs, maxOutputBytes: MAX_PROBE_BYTES });
}

/** Throws `program_not_found` when the file is there and cannot run, as after a broken install. */
export async function readVersion(program: AgentProgram, env: Env): Promise<string | undefined> {
  const result = await probe(program, ['--version'], env);
  // A timeout may only mean a busy machine, so it does not count as a broken install.
  if (result.exitCode === 0 || result.timedOut) return /\d+\.\d+\.\d+[\w.-]*/.exec(result.stdout)?.[0];
  const problem = `${program.command} --version failed (${causeOf(result)})`;
  throw new TriangleError('program_not_found', `${problem}. Install it again.`);
}

/** Why a question went unanswered, in the program's own words: the line that tells of an error, else its last. */
export function causeOf({ exitCode, stdout, stderr }: RunResult, telling = /\b(error|unknown|invalid)\b/i): string {
  const printed = redact(stripVTControlCharacters(stderr.trim() || stdout.trim()));
  const lines = printed.split('\n').filter((line) => !/^\s+at /.test(line));
  const said = lines.find((line) => telling.test(line)) ?? lines.at(-1) ?? '';
  return clip(oneLine(withoutLinks(said)), 300) || `exit code ${exitCode}, and no message`;
}
