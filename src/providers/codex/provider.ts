import { cliAgent } from '../cli-agent.ts';
import { codexReader, SIGN_IN } from './reader.ts';
import { configFlags, modelSettings } from './settings.ts';

/** Codex: `codex exec` in its own sandbox, which lets commands write to the work folder and gives them no network. */
export const codexProvider = cliAgent({
  program: 'codex',
  install: '@openai/codex',
  signIn: SIGN_IN,
  settings: ['CODEX_HOME', 'CODEX_CA_CERTIFICATE'],

  async isSignedIn(ask, env, config) {
    const { endpoint } = await modelSettings(env);
    const choosesEndpoint = config.args?.some((arg) => /^(--oss$|model_provider\b)/.test(arg));
    if (choosesEndpoint) return undefined;
    if (endpoint?.env_key) return Boolean(env[endpoint.env_key]);
    if (endpoint && !endpoint.requires_openai_auth) return undefined;
    return Boolean(env.CODEX_API_KEY) || (await ask(['login', 'status'])).exitCode === 0;
  },

  async launch({ config, env, prompt, reportServer: { name, ...server }, resumeSession }) {
    const settings = {
      ...(await modelSettings(env)).settings,
      approval_policy: 'never',
      // A setting and not the flag, so that a profile's `--sandbox` replaces it.
      sandbox_mode: 'workspace-write',
      // Both bring MCP servers of their own.
      'features.apps': false,
      'features.plugins': false,
      [`mcp_servers.${name}`]: { ...server, required: true, default_tools_approval_mode: 'approve' },
    };
    return {
      args: [
        // Overrides only add to the user's servers. Skipping the file is the one way to leave them all out.
        ...['exec', '--json', '--skip-git-repo-check', '--ignore-user-config'],
        ...configFlags(settings),
        ...(config.model ? ['--model', config.model] : []),
        ...(config.args ?? []),
        ...(resumeSession ? ['resume', resumeSession] : []),
        '-',
      ],
      stdin: prompt,
    };
  },

  reader: codexReader,
});
