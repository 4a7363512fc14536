import { dirname } from 'node:path';
import type { AgentNeeds } from '../../workspaces/sandbox/run.ts';
import type { AgentRun } from '../contract.ts';
import { agyFiles } from './files.ts';
import { runOptions, skipsPermissions } from './options.ts';

export async function agyNeeds({ config, env }: AgentRun): Promise<AgentNeeds> {
  const folder = dirname(agyFiles(env).settings);
  const hasSandbox = runOptions(config, env).executionStyle === 'agy_print' && !skipsPermissions(env);
  return {
    inner: hasSandbox ? 'namespaces' : undefined,
    keyring: true,
    // agy shares ~/.gemini with Gemini CLI, whose sign-in and sessions it must not see.
    mixed: {
      folder: dirname(folder),
      shared: [],
      fresh: ['oauth_creds.json', 'gemini-credentials.json', 'mcp-oauth-tokens.json', '.env', 'tmp', 'history'],
    },
    state: { folder, settings: { 'settings.json': '{}\n', plugins: null, skills: null } },
  };
}
