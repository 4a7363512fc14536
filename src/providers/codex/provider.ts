import type { ProviderConfig } from '../../../ledger/common.ts';
import type { Env } from '../../base/home.ts';
import { cliAgent, refusesLaunch } from '../cli-agent.ts';
import { causeOf } from '../program.ts';
import { codexNeeds } from './needs.ts';
import { codexReader, NO_SANDBOX, SIGN_IN } from './reader.ts';
import { configFlags, modelSettings } from './settings.ts';

/** Codex: `codex exec` in its own sandbox, which lets commands write to the work folder and gives them no network. */
export const codexProvider = cliAgent({
  program: 'codex',
  install: '@openai/codex',
  signIn: SIGN_IN,
  reportsOnly: 'tokens',
  settings: ['CODEX_HOME', 'CODEX_CA_CERTIFICATE'],

  async signInVariables(env) {
    const { endpoint } = await modelSettings(env);
    return endpoint?.env_key ? [endpoint.env_key] : ['CODEX_API_KEY', 'OPENAI_BASE_URL'];
  },

  async examine(ask, env, config) {
    // With another endpoint even an empty run may download a model.
    if (config.args?.some((arg) => /^(--oss$|model_provider\b)/.test(arg))) return {};
    const usesOurSandbox = !config.args?.some((arg) => /sandbox|^-s$|^--yolo$/.test(arg));
    const [signedIn, empty, sandbox] = await Promise.all([
      isSignedIn(),
      ask([...(await execFlags(config, env)), '-']),
      usesOurSandbox && process.platform === 'linux' ? ask(['sandbox', '--', 'true']) : undefined,
    ]);
    if (sandbox && NO_SANDBOX.test(sandbox.stderr)) {
      const fix = 'Allow user namespaces, or add --sandbox to the provider\'s "args" in the profile.';
      return { ready: false, signedIn, problem: `Codex's sandbox cannot start here (${causeOf(sandbox)}). ${fix}` };
    }
    if (/^error\b/im.test(empty.stderr)) return { ...refusesLaunch(config, empty), signedIn };
    return signedIn && /No prompt/i.test(empty.stderr) ? { ready: true, signedIn } : { signedIn };

    async function isSignedIn() {
      const { endpoint } = await modelSettings(env);
      if (endpoint?.env_key) return Boolean(env[endpoint.env_key]);
      if (endpoint && !endpoint.requires_openai_auth) return undefined;
      if (env.CODEX_API_KEY) return true;
      const { exitCode, timedOut } = await ask(['login', 'status']);
      return timedOut ? undefined : exitCode === 0;
    }
  },

  async launch({ config, env, prompt, reportServer: { name, ...server }, resumeSession }) {
    const report = { [`mcp_servers.${name}`]: { ...server, required: true, default_tools_approval_mode: 'approve' } };
    return {
      args: [...(await execFlags(config, env, report)), ...(resumeSession ? ['resume', resumeSession] : []), '-'],
      stdin: prompt,
    };
  },

  reader: codexReader,
  needs: codexNeeds,
});

async function execFlags(config: ProviderConfig, env: Env, servers: object = {}): Promise<string[]> {
  const settings = {
    ...(await modelSettings(env)).settings,
    approval_policy: 'never',
    // A setting and not the flag, so that a profile's `--sandbox` replaces it.
    sandbox_mode: 'workspace-write',
    // Both bring MCP servers of their own.
    'features.apps': false,
    'features.plugins': false,
    ...servers,
  };
  return [
    // Overrides only add to the user's servers. Skipping the file is the one way to leave them all out.
    ...['exec', '--json', '--skip-git-repo-check', '--ignore-user-config'],
    ...configFlags(settings),
    ...(config.model ? ['--model', config.model] : []),
    ...(config.args ?? []),
  ];
}
