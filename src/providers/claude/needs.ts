import { join } from 'node:path';
import * as z from 'zod';
import { readText } from '../../base/files.ts';
import { tryParseJson } from '../../base/json.ts';
import type { AgentNeeds } from '../../workspaces/sandbox/run.ts';
import type { AgentRun } from '../contract.ts';
import { userHome } from '../program.ts';

const MAX_SETTINGS_BYTES = 2 ** 20;
const MANAGED_SETTINGS = '/etc/claude-code/managed-settings.json';

const settingsSchema = z.object({
  sandbox: z.object({ enabled: z.boolean().optional() }).optional(),
  env: z.record(z.string(), z.unknown()).optional(),
});

export async function claudeNeeds({ env }: AgentRun): Promise<AgentNeeds> {
  const home = userHome(env);
  const folder = env.CLAUDE_CONFIG_DIR || join(home, '.claude');
  // Claude's own sandbox can make us drop ours, so a repository's settings, which a worker can edit, have no say.
  const settings = await Promise.all([join(folder, 'settings.json'), MANAGED_SETTINGS].map(readSettings));
  const isSet = (name: string) => env[name] || settings.some((each) => each?.env?.[name]);
  return {
    inner: settings.some((each) => each?.sandbox?.enabled) ? 'namespaces_and_proc' : undefined,
    // .claude.json names MCP servers, which the user's next session would start, so it must not be writable.
    read: [
      join(home, '.claude.json'),
      ...(isSet('CLAUDE_CODE_USE_BEDROCK') ? [join(home, '.aws')] : []),
      ...(isSet('CLAUDE_CODE_USE_VERTEX') ? [join(home, '.config', 'gcloud')] : []),
    ],
    state: {
      folder,
      settings: {
        ...{ 'settings.json': '{}\n', 'settings.local.json': '{}\n', 'CLAUDE.md': '' },
        ...(env.CLAUDE_CONFIG_DIR && { '.claude.json': '{}\n' }),
        ...{ hooks: null, plugins: null, skills: null, commands: null, agents: null, rules: null },
      },
      fresh: ['shell-snapshots', 'session-env', 'sessions', 'ide', 'backups'],
    },
  };
}

async function readSettings(path: string) {
  const text = await readText(path, MAX_SETTINGS_BYTES).catch(() => undefined);
  return settingsSchema.safeParse(tryParseJson(text ?? '')).data;
}
