import type { ProviderConfig } from '../../ledger/common.ts';
import type { Env } from '../base/home.ts';
import type { RunResult } from '../system/process.ts';
import type { AgentRun, Launch, LocalAgent, Readiness } from './contract.ts';
import { causeOf, probe, readVersion } from './program.ts';
import { onPath, programAgent, type Traits } from './program-agent.ts';

/** What sets one agent CLI apart from the others. */
interface Cli extends Traits {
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
export function cliAgent({ program: name, install, signIn, examine, launch, ...traits }: Cli): LocalAgent {
  return programAgent({
    ...traits,
    ...onPath(name, install),

    async examine(program, env, config) {
      const ask: Ask = (args, moreEnv) => probe(program, args, { ...env, ...moreEnv });
      const [version, finding] = await Promise.all([readVersion(program, env), examine(ask, env, config)]);
      const signedOut = { ready: false, problem: `${config.name} is not signed in. ${signIn}` };
      return { version, ...(finding.signedIn === false && signedOut), ...finding };
    },

    async launch(run, { command, leadingArgs }) {
      const launched = await launch(run);
      return { ...launched, command, args: [...leadingArgs, ...launched.args] };
    },
  });
}
