import { basename, dirname } from 'node:path';
import type { ProviderConfig } from '../../../ledger/common.ts';
import { TriangleError } from '../../base/errors.ts';
import { isInside, realPath } from '../../base/files.ts';
import type { Env } from '../../base/home.ts';
import type { AgentRun } from '../contract.ts';
import { findFirst } from '../program.ts';
import { buildLaunch } from './launch.ts';
import { candidates, configuredCommand, locate, notFound } from './locate.ts';
import { runOptions } from './options.ts';

const IDE_LAUNCHER = 'antigravity-ide';

/** What a tool's caller chose. One that is undefined is taken from the environment. */
interface Choices {
  command?: string;
  promptArg?: string;
  mode?: string;
  windowMode?: string;
  executionStyle?: string;
}

/** The provider for one handoff. `base` is the profile's Antigravity provider. The program need not be installed. */
export async function antigravityConfig(
  { command: asked, ...choices }: Choices,
  base: ProviderConfig | undefined,
  { env, untrustedFolders }: { env: Env; untrustedFolders: readonly string[] },
): Promise<ProviderConfig> {
  const configured = configuredCommand(base, env);
  const usual = [...candidates(configured, env), ...(configured ? [] : [IDE_LAUNCHER])];
  const installed = await findFirst(usual, env);
  let command = [installed ?? configured ?? 'agy', ...(base?.command?.slice(1) ?? [])];

  if (asked && asked !== configured) {
    const places = candidates(asked, env);
    const path = (await findFirst(places, env)) ?? places[0] ?? asked;
    const isConfigured = installed !== undefined && (await realPath(path)) === (await realPath(installed));
    if (!isConfigured) command = [await checkedCommand(path, untrustedFolders)];
  }

  const options = Object.fromEntries(Object.entries(choices).filter(([, value]) => value !== undefined));
  const config = { name: 'antigravity', kind: 'antigravity', env: [], ...base, command, options };
  return { ...config, options: runOptions(config, env) };
}

/** Whether the program is there, and which kind it is. Starts nothing. */
export async function describeCli(config: ProviderConfig, env: Env) {
  const program = await locate(config, env);
  const { executionStyle } = runOptions(config, env);
  const notes = {
    agy_print: 'agy runs a handoff unattended, in its sandbox.',
    ide_chat: 'The launcher opens a chat in the editor and exits. The report comes later.',
    prompt_arg: 'The program gets the prompt as an argument.',
  };
  return {
    available: program !== undefined,
    command: program?.command ?? null,
    commandKind: program ? executionStyle : null,
    checked: candidates(configuredCommand(config, env), env),
    note: program ? notes[executionStyle] : notFound(config, env),
  };
}

/** What a run would start, for a dry run. Starts nothing, so it takes agy to be a current version. */
export async function commandLine(run: AgentRun): Promise<string[]> {
  const { config, env } = run;
  const program = (await locate(config, env)) ?? {
    command: configuredCommand(config, env) ?? 'agy',
    leadingArgs: config.command?.slice(1) ?? [],
  };
  const { command, args } = await buildLaunch(run, program, { takesSettings: true });
  return [command, ...args];
}

/** A tool's argument may pick an Antigravity binary, and never a program that an agent could have written. */
async function checkedCommand(path: string, untrustedFolders: readonly string[]): Promise<string> {
  const isBareName = basename(path) === path;
  const refuse = (why: string) =>
    new TriangleError(
      'command_not_allowed',
      `command must be an Antigravity binary, and ${path} ${why}. Leave command out, or set ANTIGRAVITY_COMMAND.`,
    );
  if (!/agy|antigravity/i.test(basename(isBareName ? path : await realPath(path)))) {
    throw refuse('is not, or does not lead to, a file whose name contains agy or antigravity');
  }
  for (const folder of isBareName ? [] : untrustedFolders) {
    if ((await isInside(folder, path)) || (await isInside(folder, dirname(path)))) {
      throw refuse(`is inside ${folder}, where agents write`);
    }
  }
  return path;
}
