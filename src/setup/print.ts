import { loadProfile } from '../providers/profile.ts';
import type { Runtime } from '../system/runtime.ts';
import { toolsUnder } from './approval.ts';
import { CLIENTS, type ClientName } from './clients/clients.ts';
import type { SetupOptions } from './options.ts';
import { neededSetting, register } from './registration.ts';
import { CONTROL_SERVER, launchOf, OPTIONAL_SERVERS, REPORT_SERVER, type ServerName } from './servers.ts';
import { edited } from './settings/file.ts';
import { recordAt, type Settings, withValue } from './settings/tree.ts';
import { variablesToForward } from './variables.ts';

/** The entries for a person to paste: in one client's own format, or in the `mcpServers` form that most others read. */
export async function configurationFor(
  name: ClientName | undefined,
  options: SetupOptions,
  runtime: Runtime,
): Promise<{ settings: Settings; text: string }> {
  const client = name && CLIENTS[name];
  const servers: ServerName[] =
    name === 'antigravity' ? [REPORT_SERVER] : [CONTROL_SERVER, ...OPTIONAL_SERVERS.filter((each) => options[each])];
  const profile = await loadProfile(runtime);
  const edits = client ? neededSetting(client, true, runtime.env) : [];
  let settings: unknown = {};
  for (const server of servers) {
    const launch = launchOf(server, runtime);
    const forward = await variablesToForward(server, profile, runtime.env, options.forward);
    const approved = toolsUnder(options.approval ?? 'routine', server);
    if (client) edits.push(...register(client, server, launch, { forward, approved }, runtime.env));
    else settings = withValue(settings, ['mcpServers', server], launch);
  }
  for (const { path, apply } of edits) if (path === client?.serversFile(runtime.env)) settings = apply(settings);
  const emptyFile = { path: client?.serversFile(runtime.env) ?? 'mcp.json', bytes: undefined, settings: {} };
  return { settings: recordAt(settings), text: await edited(emptyFile, settings) };
}
