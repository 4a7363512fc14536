import { join } from 'node:path';
import { exists } from '../../base/files.ts';
import type { AgentNeeds } from '../../workspaces/sandbox/run.ts';
import type { AgentRun } from '../contract.ts';
import { userHome } from '../program.ts';

export async function geminiNeeds({ env }: AgentRun): Promise<AgentNeeds> {
  const folder = join(env.GEMINI_CLI_HOME || userHome(env), '.gemini');
  return {
    keyring: !env.GEMINI_API_KEY && !(await exists(join(folder, 'oauth_creds.json'))),
    read: env.GOOGLE_GENAI_USE_VERTEXAI ? [join(userHome(env), '.config', 'gcloud')] : [],
    mixed: {
      folder,
      shared: ['tmp/', 'history/'],
      ifPresent: ['oauth_creds.json', 'google_accounts.json', 'gemini-credentials.json'],
      // Gemini replaces the two files by renaming, and rebuilds them when missing. The folders are Antigravity's.
      fresh: ['projects.json', 'state.json', 'antigravity', 'antigravity-cli', 'config'],
    },
    // tmp/bin holds a ripgrep that the user's next session would run, so it must not be writable.
    state: { folder: join(folder, 'tmp'), settings: { bin: null } },
  };
}
