import { join } from 'node:path';
import type { ProviderConfig } from '../../../ledger/common.ts';
import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { ownProgram } from '../../base/install.ts';
import type { LocalAgent } from '../contract.ts';
import { agentEnvironment, findFirst, probe, userHome } from '../program.ts';
import { KNOWN_AGENTS } from './known.ts';
import type { Order } from './messages.ts';
import { acpReader, readinessFrom } from './reader.ts';

const SIGN_IN =
  'Run it in a terminal to sign in, and let it reach its own folder with "sandbox": {"write": […]} in the profile.';

/**
 * An agent that speaks the Agent Client Protocol: a well-known one, or whatever the profile's `command` starts.
 *
 * The protocol needs a live pipe, and a supervisor may die at any moment. So a run is our client program, which starts
 * the agent, holds the pipe and prints events. A later supervisor adopts it like any agent CLI.
 */
export function acpProvider(name?: keyof typeof KNOWN_AGENTS): LocalAgent {
  const known = name && KNOWN_AGENTS[name];
  const [usualProgram = '', ...acpArgs] = known?.command ?? [];
  const settings = known?.settings ?? [];
  const signIn = known?.signIn ?? SIGN_IN;

  const locate = ({ command: [named] = [] }: ProviderConfig, env: Env) =>
    findFirst(named ? [named] : [usualProgram, join(userHome(env), '.local', 'bin', usualProgram)], env);

  const notFound = ({ command }: ProviderConfig) =>
    `${command?.[0] ?? usualProgram} was not found. Install it${known ? ` (npm install -g ${known.install})` : ''}, ` +
    "or give its path as the provider's command in the profile.";

  /** The client program, told to start the agent at `path`. */
  async function clientFor(path: string, { command = [], args = [], model }: ProviderConfig, env: Env, order: Order) {
    const modelArgs = model && known?.modelFlag ? [known.modelFlag, model] : [];
    const serverArgs =
      (await known?.withoutServers?.(env, userHome(env), order.turn?.reportServer.name ?? 'none')) ?? [];
    const fallbackModels = await known?.fallbackModels?.(env, userHome(env));
    return {
      ...ownProgram('acp-client', path, ...command.slice(1), ...serverArgs, ...acpArgs, ...modelArgs, ...args),
      stdin: `${JSON.stringify({ ...order, fallbackModels, model: known?.modelFlag ? undefined : model })}\n`,
    };
  }

  return {
    runs: 'locally',
    keys: [],
    settings,
    reportsOnly: known?.tokensFrom && 'tokens',
    // What is remembered goes by kind, which says nothing of a program that the profile names.
    isSlowToDetect: known !== undefined,
    signInVariables: async () => known?.signInVariables ?? [],

    missing: async (config, env) => ((await locate(config, env)) ? undefined : notFound(config)),

    async detect(config, runtime, timeoutMs) {
      const env = agentEnvironment(runtime.env, config, settings);
      const path = await locate(config, env);
      if (!path) return { ready: false, problem: notFound(config) };
      const { command, args, stdin } = await clientFor(path, config, env, { folder: userHome(env) });
      const result = await probe(
        { command, leadingArgs: args, timeoutMs },
        [],
        { ...env, ...known?.env?.('worker') },
        stdin,
      );
      return { command: path, ...readinessFrom(result, config.name, signIn) };
    },

    async launch({ config, env, role, folder, prompt, resumeSession, handoffPath, resultPath, reportServer }) {
      const path = await locate(config, env);
      if (!path) throw new TriangleError('program_not_found', notFound(config));
      const turn = { prompt, resumeSession, handoffPath, resultPath, reportServer };
      return { ...(await clientFor(path, config, env, { folder, turn })), env: known?.env?.(role), stopLine: 'cancel' };
    },

    reader: (run) => acpReader(run, signIn, known?.tokensFrom),

    async needs({ config, env }) {
      const path = await locate(config, env);
      return { ...known?.needs(env, userHome(env)), programs: path ? [path] : [] };
    },
  };
}
