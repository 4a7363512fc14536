import { join } from 'node:path';
import type { ProviderConfig } from '../../ledger/common.ts';
import { messageOf, TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import { narrowEnvironment, pickVariables } from '../system/environment.ts';
import type { AgentRun, Launch, LocalAgent, Readiness } from './contract.ts';
import { type AgentProgram, findAgent, userHome } from './program.ts';

interface Finder {
  locate(config: ProviderConfig, env: Env): Promise<AgentProgram | undefined>;
  /** What to say when `locate` finds nothing. */
  notFound(config: ProviderConfig, env: Env): string;
}

/** What a local agent has that needs no program at hand. */
export type Traits = Omit<LocalAgent, 'runs' | 'keys' | 'missing' | 'detect' | 'launch'>;

interface Adapter extends Finder, Traits {
  /** Whether it could work. `env` is what a job would give it, less the job's own variables. */
  examine(program: AgentProgram, env: Env, config: ProviderConfig): Promise<Readiness>;
  launch(run: AgentRun, program: AgentProgram): Promise<Launch>;
}

/** A local agent, from an adapter that is only asked about a program which has been found. */
export function programAgent({ locate, notFound, examine, launch, ...traits }: Adapter): LocalAgent {
  return {
    ...traits,
    runs: 'locally',
    keys: [],

    missing: async (config, env) => ((await locate(config, env)) ? undefined : notFound(config, env)),

    async detect(config, runtime, timeoutMs) {
      const env = { ...narrowEnvironment(runtime.env, config.env), ...pickVariables(runtime.env, traits.settings) };
      const program = await locate(config, env);
      if (!program) return { ready: false, problem: notFound(config, env) };
      const failed = (error: unknown) => ({ ready: false, problem: messageOf(error) });
      return { command: program.command, ...(await examine({ ...program, timeoutMs }, env, config).catch(failed)) };
    },

    async launch(run) {
      const program = await locate(run.config, run.env);
      if (!program) throw new TriangleError('program_not_found', notFound(run.config, run.env));
      return launch(run, program);
    },
  };
}

/** Finds a program by its name on PATH, or where a profile's `command` says. `install` is its npm package. */
export function onPath(name: string, install: string | undefined): Finder {
  return {
    locate(config, env) {
      const named = config.command?.[0];
      // Native installers use this folder, which a desktop client's PATH often lacks.
      return findAgent(named ? [named] : [name, join(userHome(env), '.local', 'bin', name)], config, env);
    },
    notFound: ({ command }) =>
      `${command?.[0] ?? name} was not found. Install it${install ? ` (npm install -g ${install})` : ''}, ` +
      "or give its path as the provider's command in the profile.",
  };
}
