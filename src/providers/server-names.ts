import { parseJsonWithComments } from '../base/json.ts';
import { isRecord } from '../base/validate.ts';

/** The MCP servers in the text of an agent's settings. It starts none from a file that it cannot parse either. */
export async function serverNamesIn(text = '{}'): Promise<string[]> {
  const settings = await parseJsonWithComments(text).catch(() => undefined);
  return isRecord(settings) && isRecord(settings.mcpServers) ? Object.keys(settings.mcpServers) : [];
}
