import { loadProfile } from '../providers/profile.ts';
import type { Runtime } from '../system/runtime.ts';
import { CLIENTS, type ClientName } from './clients/clients.ts';
import { entryFor } from './registration.ts';
import { CONTROL_SERVER, launchOf, OPTIONAL_SERVERS, REPORT_SERVER, type ServerName } from './servers.ts';
import { edited } from './settings/file.ts';
import type { Settings } from './settings/tree.ts';
import type { SetupOptions } from './setup.ts';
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
  const entries: Settings = {};
  for (const server of servers) {
    const launch = launchOf(server, runtime);
    const forward = await variablesToForward(server, profile, runtime.env, options.forward);
    entries[server] = client ? entryFor(client, launch, { forward, approve: options.approve ?? true }) : launch;
  }
  const settings = { [client?.serversKey ?? 'mcpServers']: entries };
  const emptyFile = { path: client?.serversFile(runtime.env) ?? 'mcp.json', bytes: undefined, settings: {} };
  return { settings, text: await edited(emptyFile, settings) };
}
