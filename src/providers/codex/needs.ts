import { join } from 'node:path';
import type { AgentNeeds } from '../../workspaces/sandbox/run.ts';
import type { AgentRun } from '../contract.ts';
import { toolResultsOf } from './session-log.ts';
import { codexHome, modelSettings } from './settings.ts';

/**
 * Codex's own sandbox stays on inside ours, since only it keeps commands off the network. It starts even where it
 * cannot mount a /proc of its own, so namespaces are all that it asks for.
 */
export async function codexNeeds({ config, env }: AgentRun): Promise<AgentNeeds> {
  const store = (await modelSettings(env)).settings.cli_auth_credentials_store;
  const folder = codexHome(env);
  const isUnconfined = config.args?.some((arg) => /danger-full-access|^--(dangerously-bypass|yolo)/.test(arg));
  return {
    inner: isUnconfined ? undefined : 'namespaces',
    keyring: store === 'keyring' || store === 'auto',
    state: {
      folder,
      settings: {
        ...{ 'config.toml': '', '.env': '', 'AGENTS.md': '', 'AGENTS.override.md': '', 'hooks.json': '{}\n' },
        ...{ rules: null, plugins: null, prompts: null, agents: null },
      },
      fresh: ['shell_snapshots', 'tmp', '.tmp'],
    },
    // It puts its own skills beside the user's at every start.
    mixed: { folder: join(folder, 'skills'), shared: [], fresh: ['.system'] },
    unprintedOutput: (firstEvent) => toolResultsOf(folder, firstEvent),
  };
}
