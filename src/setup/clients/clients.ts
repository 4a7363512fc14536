import { join } from 'node:path';
import { type Env, userPath } from '../../base/home.ts';
import { agyFiles } from '../../providers/antigravity/files.ts';
import { userHome } from '../../providers/program.ts';
import { listAt, recordAt } from '../settings/tree.ts';
import { allowList, modesInEntry, policyFile } from './approvals.ts';
import type { Client } from './client.ts';

/** `codex mcp add` can write none of the keys below, and without them the server is of little use. */
const codex: Client = {
  label: 'Codex',
  serversFile: (env) => join(folder(env, 'CODEX_HOME', '.codex'), 'config.toml'),
  serversKey: 'mcp_servers',
  complete: ({ required, ...entry }, forward) => ({
    ...entry,
    env_vars: [...new Set([...listAt(entry, 'env_vars'), ...forward])],
    // Codex does not start without a required server, as it would have to once the package is gone.
    ...(required === false && { required }),
  }),
  passes: (entry, variable) => listAt(entry, 'env_vars').includes(variable) || variable in recordAt(entry, 'env'),
  approvals: modesInEntry((env) => codex.serversFile(env)),
  // By default it begins its turn without a server that has taken more than a second, as a cold start can.
  needs: { key: 'mcp_optional_startup_grace_ms', value: 4900, purpose: 'wait up to 5 s for a server to start' },
};

/** A running Claude Code rewrites its file all the time, so its own commands are the safer way in. */
const claude: Client = {
  label: 'Claude Code',
  serversFile: (env) => join(folder(env, 'CLAUDE_CONFIG_DIR', ''), '.claude.json'),
  serversKey: 'mcpServers',
  complete: (entry) => ({ ...entry, type: 'stdio' }),
  passes: () => true,
  approvals: allowList(
    (env) => join(folder(env, 'CLAUDE_CONFIG_DIR', '.claude'), 'settings.json'),
    {
      tool: (server, tool) => `mcp__${server}__${tool}`,
      server: (server) => `mcp__${server}`,
    },
    ['.claude/settings.json', '.claude/settings.local.json'],
  ),
  commands: {
    program: 'claude',
    add: (name, { command, args, env }) => [
      ...['mcp', 'add', '-s', 'user', name],
      ...Object.entries(env).flatMap(([variable, value]) => ['-e', `${variable}=${value}`]),
      ...['--', command, ...args],
    ],
    remove: (name) => ['mcp', 'remove', '-s', 'user', name],
  },
};

const DROPPED_BY_GEMINI = /KEY|TOKEN|SECRET|PASSW|AUTH|CRED|PRIVATE|CERT/i;

/** `gemini mcp add` replaces a whole entry, and the user's own keys in it with it. */
const gemini: Client = {
  label: 'Gemini CLI',
  serversFile: (env) => join(folder(env, 'GEMINI_CLI_HOME', ''), '.gemini', 'settings.json'),
  serversKey: 'mcpServers',
  complete(entry, forward) {
    const references = forward.filter((name) => !gemini.passes(entry, name)).map((name) => [name, `\${${name}}`]);
    return { ...entry, env: { ...recordAt(entry, 'env'), ...Object.fromEntries(references) } };
  },
  passes: (entry, variable) => !DROPPED_BY_GEMINI.test(variable) || variable in recordAt(entry, 'env'),
  approvals: policyFile((env) => gemini.serversFile(env)),
};

const antigravity: Client = {
  label: 'Antigravity',
  serversFile: (env) => agyFiles(env).mcpConfig,
  serversKey: 'mcpServers',
  complete: (entry) => entry,
  passes: () => true,
  approvals: allowList((env) => agyFiles(env).settings, { tool: (server, tool) => `mcp(${server}/${tool})` }),
};

export const CLIENTS = { codex, claude, gemini, antigravity };
export type ClientName = keyof typeof CLIENTS;

/** The clients that may hold the control plane. Antigravity gives every run all its servers, so it is not one. */
export const ORCHESTRATOR_CLIENTS = ['codex', 'claude', 'gemini'] as const;
export type OrchestratorName = (typeof ORCHESTRATOR_CLIENTS)[number];

function folder(env: Env, variable: string, belowHome: string): string {
  const moved = env[variable];
  return moved ? userPath(moved) : join(userHome(env), belowHome);
}
