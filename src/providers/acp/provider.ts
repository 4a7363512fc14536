import type { ProviderConfig } from '../../../ledger/common.ts';
import type { Env } from '../../base/home.ts';
import { ownProgram } from '../../base/install.ts';
import type { LocalAgent } from '../contract.ts';
import { type AgentProgram, probe, userHome } from '../program.ts';
import { onPath, programAgent } from '../program-agent.ts';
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
  const signIn = known?.signIn ?? SIGN_IN;
  const finder = onPath(usualProgram, known?.install);

  /** The client program, told to start the agent that was found. */
  async function clientFor(agent: AgentProgram, { args = [], model }: ProviderConfig, env: Env, order: Order) {
    const modelArgs = model && known?.modelFlag ? [known.modelFlag, model] : [];
    const serverArgs =
      (await known?.withoutServers?.(env, userHome(env), order.turn?.reportServer.name ?? 'none')) ?? [];
    const fallbackModels = await known?.fallbackModels?.(env, userHome(env));
    return {
      ...ownProgram(
        'acp-client',
        agent.command,
        ...agent.leadingArgs,
        ...serverArgs,
        ...acpArgs,
        ...modelArgs,
        ...args,
      ),
      stdin: `${JSON.stringify({ ...order, fallbackModels, model: known?.modelFlag ? undefined : model })}\n`,
    };
  }

  return programAgent({
    ...finder,
    settings: known?.settings ?? [],
    reportsOnly: known?.tokensFrom && 'tokens',
    // What is remembered goes by kind, which says nothing of a program that the profile names.
    isSlowToDetect: known !== undefined,
    signInVariables: async () => known?.signInVariables ?? [],

    async examine(agent, env, config) {
      const { command, args, stdin } = await clientFor(agent, config, env, { folder: userHome(env) });
      const client = { command, leadingArgs: args, timeoutMs: agent.timeoutMs };
      return readinessFrom(await probe(client, [], { ...env, ...known?.env?.('worker') }, stdin), config.name, signIn);
    },

    async launch({ config, env, role, folder, prompt, resumeSession, handoffPath, resultPath, reportServer }, agent) {
      const turn = { prompt, resumeSession, handoffPath, resultPath, reportServer };
      return {
        ...(await clientFor(agent, config, env, { folder, turn })),
        env: known?.env?.(role),
        stopLine: 'cancel',
      };
    },

    reader: (run) => acpReader(run, signIn, known?.tokensFrom),

    async needs({ config, env }) {
      const agent = await finder.locate(config, env);
      return { ...known?.needs(env, userHome(env)), programs: agent ? [agent.command] : [] };
    },
  });
}
