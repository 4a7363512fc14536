import { messageOf, TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import type { LocalAgent } from '../contract.ts';
import { plainReader } from '../plain-reader.ts';
import { type AgentProgram, agentEnvironment, causeOf, probe, readVersion } from '../program.ts';
import { buildLaunch } from './launch.ts';
import { locate, notFound } from './locate.ts';
import { agyNeeds } from './needs.ts';
import { AGY_NOTICE } from './notice.ts';
import { runOptions, SETTINGS } from './options.ts';
import { agyReader, SIGN_IN } from './reader.ts';

/** The first version that says which actions it denied. Before it, a run that could do nothing looks like success. */
const OLDEST_VERSION = '1.1.27';
const SIGNED_OUT = /\b(sign|log) ?in\b|not (signed|logged) in|authentication required/i;

/** Antigravity: `agy` unattended, the editor's chat launcher, or any program that takes the prompt as an argument. */
export const antigravityProvider: LocalAgent = {
  runs: 'locally',
  reportsOnly: 'tokens',
  keys: [],
  settings: SETTINGS,
  caution: AGY_NOTICE,
  isSlowToDetect: true,

  missing: async (config, env) => ((await locate(config, env)) ? undefined : notFound(config, env)),

  async detect(config, runtime, timeoutMs) {
    const env = agentEnvironment(runtime.env, config, SETTINGS);
    const found = await locate(config, env);
    if (!found) return { ready: false, problem: notFound(config, env) };
    const program = { ...found, timeoutMs };
    const { command } = program;
    try {
      if (runOptions(config, env).executionStyle !== 'agy_print') return { command };
      // `agy models` succeeds only when signed in, so it serves as the test of the sign-in.
      const [version, models] = await Promise.all([supportedVersion(program, env), ask(program, 'models', env)]);
      if (models.exitCode === 0) return { ready: true, command, version, signedIn: true };
      if (models.timedOut) return { command, version };
      const failed = { ready: false, command, version };
      const cause = causeOf(models);
      if (SIGNED_OUT.test(cause)) return { ...failed, signedIn: false, problem: `agy is not signed in. ${SIGN_IN}` };
      return {
        ...failed,
        problem: `\`agy models\` failed (${cause}). Run it in a terminal, and put right what it names.`,
      };
    } catch (error) {
      return { ready: false, command, problem: messageOf(error) };
    }
  },

  async launch(run) {
    const { config, env } = run;
    const program = await locate(config, env);
    if (!program) throw new TriangleError('program_not_found', notFound(config, env));
    if (runOptions(config, env).executionStyle !== 'agy_print') {
      return buildLaunch(run, program, { takesSettings: false });
    }
    // agy updates itself and stops at a flag that it does not know, so each launch asks which flags it has.
    const [version, help] = await Promise.all([supportedVersion(program, env), ask(program, '--help', env)]);
    const takesSettings = /--settings\b/.test(help.stdout + help.stderr);
    return { ...(await buildLaunch(run, program, { takesSettings })), version };
  },

  reader: (run) => (runOptions(run.config, run.env).executionStyle === 'agy_print' ? agyReader : plainReader)(run),

  needs: agyNeeds,

  handsOver: (config, env = {}) => runOptions(config, env).executionStyle === 'ide_chat',
};

function ask(program: AgentProgram, question: string, env: Env) {
  return probe(program, [question], withoutUpdates(env));
}

async function supportedVersion(program: AgentProgram, env: Env): Promise<string | undefined> {
  const version = await readVersion(program, withoutUpdates(env));
  if (!version || version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) >= 0) return version;
  throw new TriangleError('unsupported_version', `agy ${version} is too old. Update it to ${OLDEST_VERSION} or later.`);
}

function withoutUpdates(env: Env): Env {
  return { ...env, AGY_CLI_DISABLE_AUTO_UPDATE: 'true' };
}
