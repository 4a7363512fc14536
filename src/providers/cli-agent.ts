import { join } from 'node:path';
import type { ProviderConfig } from '../../ledger/common.ts';
import { messageOf, TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import type { RunResult } from '../system/process.ts';
import type { AgentRun, Launch, LocalAgent, OutputReader, Readiness } from './contract.ts';
import { agentEnvironment, causeOf, findFirst, probe, readVersion, userHome } from './program.ts';

/** What sets one agent CLI apart from the others. */
interface Cli {
  /** Its name on PATH. */
  program: string;
  /** Its npm package. */
  install: string;
  /** What a person does to sign in. */
  signIn: string;
  settings: readonly string[];
  signInVariables(env: Env): Promise<string[]>;
  /** Whether it is signed in and takes the flags of a launch. `ask` runs it with these arguments and no work. */
  examine(ask: Ask, env: Env, config: ProviderConfig): Promise<Finding>;
  /** One unattended run. The profile's `model` and `args` are the adapter's to place. */
  launch(run: AgentRun): Promise<Omit<Launch, 'command'>>;
  reader(run: AgentRun): OutputReader;
  needs: LocalAgent['needs'];
}

type Ask = (args: string[], moreEnv?: Env) => Promise<RunResult>;

/** Signed out needs no `problem`. */
type Finding = Pick<Readiness, 'ready' | 'signedIn' | 'problem'>;

/** For a CLI that stops at the command line of a launch, as an old version does. */
export function refusesLaunch({ name }: ProviderConfig, result: RunResult): Finding {
  const fix = 'Update it, or correct its settings or the provider\'s "args" in the profile.';
  return { ready: false, problem: `${name} refuses to start as a task would start it (${causeOf(result)}). ${fix}` };
}

/** A provider for a CLI that is found on PATH, or where a profile's `command` says. */
export function cliAgent(cli: Cli): LocalAgent {
  const notFound = ({ command }: ProviderConfig) =>
    `${command?.[0] ?? cli.program} was not found. Install it (npm install -g ${cli.install}), or give its path as ` +
    "the provider's command in the profile.";

  async function locate({ command: [named, ...leadingArgs] = [] }: ProviderConfig, env: Env) {
    // Native installers use this folder, which a desktop client's PATH often lacks.
    const usual = [cli.program, join(userHome(env), '.local', 'bin', cli.program)];
    const command = await findFirst(named ? [named] : usual, env);
    return command ? { command, leadingArgs } : undefined;
  }

  return {
    runs: 'locally',
    keys: [],
    settings: cli.settings,
    signInVariables: cli.signInVariables,
    reader: cli.reader,
    needs: cli.needs,

    missing: async (config, env) => ((await locate(config, env)) ? undefined : notFound(config)),

    async detect(config, runtime, timeoutMs) {
      const env = agentEnvironment(runtime.env, config, cli.settings);
      const found = await locate(config, env);
      if (!found) return { ready: false, problem: notFound(config) };
      const program = { ...found, timeoutMs };
      const { command } = program;
      try {
        const ask: Ask = (args, moreEnv) => probe(program, args, { ...env, ...moreEnv });
        const [version, finding] = await Promise.all([readVersion(program, env), cli.examine(ask, env, config)]);
        const signedOut = { ready: false, problem: `${config.name} is not signed in. ${cli.signIn}` };
        return { command, version, ...(finding.signedIn === false && signedOut), ...finding };
      } catch (error) {
        return { ready: false, command, problem: messageOf(error) };
      }
    },

    async launch(run) {
      const program = await locate(run.config, run.env);
      if (!program) throw new TriangleError('program_not_found', notFound(run.config));
      const launch = await cli.launch(run);
      return { ...launch, command: program.command, args: [...program.leadingArgs, ...launch.args] };
    },
  };
}
