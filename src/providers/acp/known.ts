import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { readText } from '../../base/files.ts';
import type { Env } from '../../base/home.ts';
import { words } from '../../base/words.ts';
import type { AgentNeeds } from '../../workspaces/sandbox/run.ts';
import type { LocalAgent, Role } from '../contract.ts';
import { serverNamesIn } from '../server-names.ts';

/** What the protocol does not tell about an agent. */
export interface KnownAgent extends Pick<LocalAgent, 'settings'> {
  /** Its name on PATH, and the arguments that make it speak ACP. */
  command: [program: string, ...args: string[]];
  /** Its npm package. */
  install: string;
  /** What a person does to sign in. */
  signIn: string;
  signInVariables?: string[];
  /** For one that opens a session with no sign-in: how the names start of the models that it would now fall back on. */
  fallbackModels?(env: Env, home: string): Promise<string | undefined>;
  /** The arguments that keep it from starting the MCP servers in its settings. */
  withoutServers?(env: Env, home: string, reportServer: string): Promise<string[]>;
  /** For one whose sessions do not always offer a choice of model. */
  modelFlag?: string;
  /** Where its token counts are whole. They are no stable part of the protocol, and some cover only the last call. */
  tokensFrom?: 'answer' | 'message';
  env?(role: Role): Record<string, string>;
  needs(env: Env, home: string): AgentNeeds;
}

const MAX_SETTINGS_BYTES = 2 ** 20;

const opencode: KnownAgent = {
  command: ['opencode', 'acp'],
  install: 'opencode-ai',
  signIn: 'Run `opencode auth login`, or name the variable with your key in the provider\'s "env" in the profile.',
  // It would send the code to free models that its makers host, which nobody has chosen.
  async fallbackModels(env, home) {
    const signIns = await readText(
      join(env.XDG_DATA_HOME || join(home, '.local/share'), 'opencode/auth.json'),
      MAX_SETTINGS_BYTES,
    );
    return env.OPENCODE_API_KEY || signIns?.includes('"opencode"') ? undefined : 'opencode/';
  },
  settings: words('OPENCODE_CONFIG OPENCODE_CONFIG_DIR OPENCODE_GIT_BASH_PATH'),
  env: (role) => ({
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    // It serves its whole API on localhost, which every other run can reach.
    OPENCODE_SERVER_PASSWORD: randomUUID(),
    OPENCODE_PERMISSION: JSON.stringify({
      // Or it would call the tools of the user's MCP servers, named SERVER_TOOL, without asking.
      '*_*': 'ask',
      'dev-triangle-report_*': 'allow',
      // It passes on no request of a subagent's, which would wait for the answer for ever.
      task: 'deny',
    }),
    // The project's settings and plugins are part of the change under review, so they do not configure its reviewer.
    ...(role === 'verifier' && { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }),
  }),
  needs(env, home) {
    const below = (base: string | undefined, usual: string) => join(base || join(home, usual), 'opencode');
    return {
      read: [env.OPENCODE_CONFIG ?? []].flat(),
      // Its database needs the whole folder. The user's next session would run git in the snapshots.
      state: {
        folder: below(env.XDG_DATA_HOME, '.local/share'),
        settings: { bin: null },
        fresh: ['snapshot', 'repos'],
      },
      mixed: [
        { folder: below(env.XDG_CONFIG_HOME, '.config'), shared: [] },
        { folder: below(env.XDG_STATE_HOME, '.local/state'), shared: [], fresh: ['locks'] },
        // It installs its search program and its providers' packages there on first use.
        ...['', 'bin', 'packages'].map((name) => ({
          folder: join(below(env.XDG_CACHE_HOME, '.cache'), name),
          shared: [],
        })),
      ],
    };
  },
};

const copilotHome = (env: Env, home: string) => env.COPILOT_HOME || join(home, '.copilot');

const copilot: KnownAgent = {
  // The built-in server would act on GitHub in the user's name.
  command: ['copilot', '--acp', '--disable-builtin-mcps'],
  install: '@github/copilot',
  signIn: 'Run `copilot login`, or name COPILOT_GITHUB_TOKEN in the provider\'s "env" in the profile.',
  signInVariables: ['COPILOT_GITHUB_TOKEN'],
  modelFlag: '--model',
  tokensFrom: 'answer',
  async withoutServers(env, home) {
    const text = await readText(join(copilotHome(env, home), 'mcp-config.json'), MAX_SETTINGS_BYTES);
    return (await serverNamesIn(text)).map((name) => `--disable-mcp-server=${name}`);
  },
  settings: words(`COPILOT_HOME COPILOT_MODEL COPILOT_OFFLINE COPILOT_GH_HOST COPILOT_PROVIDER_BASE_URL
    COPILOT_PROVIDER_TYPE COPILOT_PROVIDER_WIRE_API`),
  needs: (env, home) => ({
    keyring: !env.COPILOT_GITHUB_TOKEN && !env.COPILOT_PROVIDER_BASE_URL,
    mixed: {
      folder: copilotHome(env, home),
      shared: ['session-state/'],
      fresh: words('logs ide settings.json.lock session-store.db session-store.db-shm session-store.db-wal'),
    },
  }),
};

const qwen: KnownAgent = {
  // By default it pays a model to judge each command, where we would answer for nothing.
  command: ['qwen', '--acp', '--approval-mode', 'default'],
  install: '@qwen-code/qwen-code',
  signIn: 'Run qwen once in a terminal to sign in, or name its key in the provider\'s "env" in the profile.',
  signInVariables: words('OPENAI_API_KEY OPENAI_BASE_URL OPENAI_MODEL'),
  modelFlag: '--model',
  tokensFrom: 'message',
  withoutServers: async (_env, _home, reportServer) => [`--allowed-mcp-server-names=${reportServer}`],
  settings: ['QWEN_HOME'],
  needs: (env, home) => ({
    mixed: {
      folder: env.QWEN_HOME || join(home, '.qwen'),
      shared: ['projects/'],
      ifPresent: ['oauth_creds.json'],
      fresh: words('tmp debug sessions usage usage_record.jsonl extensions extension-store'),
    },
  }),
};

export const KNOWN_AGENTS = { opencode, copilot, qwen };
