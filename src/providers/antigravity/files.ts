import { join } from 'node:path';
import type { Env } from '../../base/home.ts';
import { userHome } from '../program.ts';

/** Where agy keeps its MCP servers (`mcpServers`) and its settings (`permissions.allow`). */
export function agyFiles(env: Env): { mcpConfig: string; settings: string } {
  const folder = join(userHome(env), '.gemini');
  return {
    mcpConfig: join(folder, 'config', 'mcp_config.json'),
    settings: join(folder, 'antigravity-cli', 'settings.json'),
  };
}

/** The entry of `permissions.allow` that lets agy report. A rule for a whole server never matches. */
export function reportRule(serverName: string): string {
  return `mcp(${serverName}/complete_dev_triangle_handoff)`;
}
