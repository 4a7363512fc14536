import { join } from 'node:path';
import type { AgentNeeds } from '../../workspaces/sandbox/run.ts';
import type { AgentRun } from '../contract.ts';
import { userHome } from '../program.ts';
import { modelSettings } from './settings.ts';

/** Its own sandbox keeps its commands off the network, which ours does not. It does without a /proc if it has to. */
export async function codexNeeds({ config, env }: AgentRun): Promise<AgentNeeds> {
  const store = (await modelSettings(env)).settings.cli_auth_credentials_store;
  const folder = env.CODEX_HOME || join(userHome(env), '.codex');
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
  };
}
