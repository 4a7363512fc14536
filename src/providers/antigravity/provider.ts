import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { plainReader } from '../plain-reader.ts';
import { type AgentProgram, causeOf, probe, readVersion } from '../program.ts';
import { programAgent } from '../program-agent.ts';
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
export const antigravityProvider = programAgent({
  reportsOnly: 'tokens',
  settings: SETTINGS,
  caution: AGY_NOTICE,
  isSlowToDetect: true,
  locate,
  notFound,

  async examine(program, env, config) {
    if (runOptions(config, env).executionStyle !== 'agy_print') return {};
    // `agy models` succeeds only when signed in, so it serves as the test of the sign-in.
    const [version, models] = await Promise.all([supportedVersion(program, env), ask(program, 'models', env)]);
    if (models.exitCode === 0) return { ready: true, version, signedIn: true };
    if (models.timedOut) return { version };
    const failed = { ready: false, version };
    const cause = causeOf(models);
    if (SIGNED_OUT.test(cause)) return { ...failed, signedIn: false, problem: `agy is not signed in. ${SIGN_IN}` };
    return {
      ...failed,
      problem: `\`agy models\` failed (${cause}). Run it in a terminal, and put right what it names.`,
    };
  },

  async launch(run, program) {
    const { config, env } = run;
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

  handsOver: (config, env) => runOptions(config, env).executionStyle === 'ide_chat',
});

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
