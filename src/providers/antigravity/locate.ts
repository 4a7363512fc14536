import { basename, join } from 'node:path';
import type { ProviderConfig } from '../../../ledger/common.ts';
import { type Env, userPath } from '../../base/home.ts';
import { type AgentProgram, findAgent, userHome } from '../program.ts';

/** The command that the user chose, in the profile or else in the environment. */
export function configuredCommand(config: ProviderConfig | undefined, env: Env): string | undefined {
  return config?.command?.[0] || env.ANTIGRAVITY_COMMAND || undefined;
}

/** Where to look, in order. The installer's folder is often missing from the PATH that a desktop client passes on. */
export function candidates(command: string | undefined, env: Env): string[] {
  if (command !== undefined && command !== 'agy') return [command.startsWith('~') ? userPath(command) : command];
  const folder = env.LOCALAPPDATA ? join(env.LOCALAPPDATA, 'agy', 'bin') : join(userHome(env), '.local', 'bin');
  return ['agy', join(folder, 'agy')];
}

export function locate(config: ProviderConfig, env: Env): Promise<AgentProgram | undefined> {
  return findAgent(candidates(configuredCommand(config, env), env), config, env);
}

/** Scripts written for the Python original look for this message's first words, so those must not change. */
export function notFound(config: ProviderConfig, env: Env): string {
  const command = configuredCommand(config, env) ?? 'agy';
  return `Antigravity CLI command was not found (${command}). Install agy, or set ANTIGRAVITY_COMMAND to its path.`;
}

/** A program's name in lower case, without its folder or its Windows extension. */
export function programName(command: string): string {
  return basename(command.replaceAll('\\', '/'))
    .toLowerCase()
    .replace(/\.(exe|cmd|bat)$/, '');
}
