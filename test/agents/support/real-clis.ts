import { mkdirSync, symlinkSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { PROJECT, writeFiles } from '../../support/sandbox.ts';
import { type Step, scriptedModel } from './scripted-model.ts';

const MODULES = join(PROJECT, 'test/agents/node_modules');
const DUMMY_KEY = 'dummy-key';

export const CLIS = ['codex', 'claude', 'gemini'] as const;
export const ACP_AGENTS = ['opencode', 'copilot', 'qwen'] as const;
type Cli = (typeof CLIS | typeof ACP_AGENTS)[number];

const PROGRAMS = {
  codex: '@openai/codex/bin/codex.js',
  // The platform's package holds the binary, so no install script has to run.
  claude: `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`,
  gemini: '@google/gemini-cli/bundle/gemini.js',
  opencode: `opencode-${process.platform}-${process.arch}/bin/opencode`,
  copilot: '@github/copilot/npm-loader.js',
  qwen: '@qwen-code/qwen-code/cli-entry.js',
};

/** The files of a user who has set the CLI up, with telemetry and updates off and the model at `url`. */
const USER_FILES = {
  codex: (url, signedIn) => ({
    // A model that Codex does not know gets plain function tools.
    '.codex/config.toml': `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.apps = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
requires_openai_auth = true
request_max_retries = 0
stream_max_retries = 0
`,
    '.codex/auth.json': signedIn ? { auth_mode: 'apikey', OPENAI_API_KEY: DUMMY_KEY } : null,
  }),
  claude: (url, signedIn) => ({
    '.claude/settings.json': {
      env: {
        ANTHROPIC_BASE_URL: url,
        ...(signedIn && { ANTHROPIC_AUTH_TOKEN: DUMMY_KEY }),
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        CLAUDE_CODE_MAX_RETRIES: '2',
        DISABLE_AUTOUPDATER: '1',
        DISABLE_TELEMETRY: '1',
        ENABLE_TOOL_SEARCH: 'false',
      },
    },
  }),
  gemini: (url, signedIn) => ({
    '.gemini/settings.json': {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
      model: { name: 'gemini-2.5-pro' },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: 'gemini-api-key' } },
    },
    '.gemini/.env': `GOOGLE_GEMINI_BASE_URL=${url}\n${signedIn ? `GEMINI_API_KEY=${DUMMY_KEY}\n` : ''}`,
  }),
  opencode: (url, signedIn) => ({
    '.config/opencode/opencode.json': signedIn
      ? {
          model: 'scripted/small',
          // A title would take one of the script's steps.
          agent: { title: { disable: true } },
          provider: {
            scripted: {
              npm: '@ai-sdk/openai-compatible',
              options: { baseURL: `${url}/v1` },
              // Dollars for a million tokens, so that each of the larger one's turns costs a cent.
              models: {
                small: {},
                large: { cost: { input: 100, output: 0 }, limit: { context: 100_000, output: 1000 } },
              },
            },
          },
        }
      : null,
    '.local/share/opencode/auth.json': signedIn ? { scripted: { type: 'api', key: DUMMY_KEY } } : null,
  }),
  copilot: () => ({ '.copilot/settings.json': { autoUpdate: false } }),
  qwen: (url, signedIn) => ({
    '.qwen/settings.json': {
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
      // Each of these would take one of the script's steps.
      memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
      ui: { enableFollowupSuggestions: false },
    },
    '.qwen/.env': signedIn ? `OPENAI_BASE_URL=${url}/v1\nOPENAI_MODEL=small\nOPENAI_API_KEY=${DUMMY_KEY}\n` : null,
  }),
};

/** Puts the real CLI on the sandbox's PATH, signed in to a scripted model, which it returns. Call before `setup`. */
export async function installCli(sandbox, cli: Cli, steps: Step[] = [], { signedIn = true } = {}) {
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.some(({ internal }) => !internal)) {
    throw new Error('A real agent CLI runs only where loopback is the whole network. Use `npm run test:agents`.');
  }
  const model = await scriptedModel(cli, steps);
  symlinkSync(join(MODULES, PROGRAMS[cli]), join(sandbox.bin, cli));
  // The CLIs leave files in the temporary folder, and Codex will not set itself up in a home that lies inside it.
  sandbox.env.TMPDIR = join(sandbox.root, 'tmp');
  mkdirSync(sandbox.env.TMPDIR, { recursive: true });
  writeFiles(sandbox.userHome, USER_FILES[cli](model.url, signedIn));
  if (cli === 'copilot' && signedIn) {
    Object.assign(sandbox.env, {
      COPILOT_PROVIDER_BASE_URL: `${model.url}/v1`,
      COPILOT_MODEL: 'small',
      COPILOT_OFFLINE: 'true',
    });
  }
  return model;
}

/** A user's own unattended run: their configuration holds, with the address of another model. */
const ORCHESTRATORS = {
  codex: (url) => ({
    args: [
      ...['exec', '--json', '--skip-git-repo-check', '-c', `model_providers.scripted.base_url="${url}/v1"`],
      // It would begin without our server after the five seconds that `setup` asks for, which a busy machine can use up.
      ...['-c', 'mcp_optional_startup_grace_ms=60000'],
    ],
  }),
  claude: (url) => ({ args: ['-p', '--settings', JSON.stringify({ env: { ANTHROPIC_BASE_URL: url } })] }),
  gemini: (url) => ({ args: [], env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: 'true' } }),
};

/** Runs an installed CLI as orchestrator, on a model of its own, which it returns. Throws unless the CLI exits 0. */
export async function orchestrate(sandbox, cli: Cli, steps: Step[], { cwd = sandbox.root, env = {}, args = [] } = {}) {
  const model = await scriptedModel(cli, steps);
  const run = ORCHESTRATORS[cli](model.url);
  await execa(join(sandbox.bin, cli), [...run.args, ...args], {
    cwd,
    env: { ...sandbox.env, ...run.env, ...env },
    extendEnv: false,
    input: 'Follow the script.',
  });
  return model;
}

/** A call of the control plane, under the name that `setup` registers. */
export function control(tool: string, args: object = {}) {
  return { server: 'dev_triangle', tool, args };
}

/** The answer inside a tool's result, less whatever the CLI has wrapped around it. */
export function answerIn(result: string) {
  const found = /^\{".*\}$/m.exec(result);
  if (!found) throw new Error(`No answer in: ${result}`);
  return JSON.parse(found[0]);
}
