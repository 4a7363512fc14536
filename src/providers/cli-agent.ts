import { join } from 'node:path';
import type { ProviderConfig } from '../../ledger/common.ts';
import { messageOf, TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import type { RunResult } from '../system/process.ts';
import type { AgentRun, Launch, LocalAgent, Readiness } from './contract.ts';
import { agentEnvironment, causeOf, findFirst, probe, readVersion, userHome } from './program.ts';

/** What sets one agent CLI apart from the others. */
interface Cli
  extends Pick<LocalAgent, 'settings' | 'signInVariables' | 'isSlowToDetect' | 'reportsOnly' | 'reader' | 'needs'> {
  /** Its name on PATH. */
  program: string;
  /** Its npm package. */
  install: string;
  /** What a person does to sign in. */
  signIn: string;
  /** Whether it is signed in and takes the flags of a launch. `ask` runs it with these arguments and no work. */
  examine(ask: Ask, env: Env, config: ProviderConfig): Promise<Finding>;
  /** One unattended run. It has to put the profile's `model` and `args` among its arguments. */
  launch(run: AgentRun): Promise<Omit<Launch, 'command'>>;
}

type Ask = (args: string[], moreEnv?: Env) => Promise<RunResult>;

/** With `signedIn: false`, `problem` may be left out: it is then worded from `signIn`. */
type Finding = Pick<Readiness, 'ready' | 'signedIn' | 'problem'>;

/** The finding for a CLI that rejects the flags which a task would pass, as an old version does. */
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
    isSlowToDetect: cli.isSlowToDetect,
    reportsOnly: cli.reportsOnly,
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
