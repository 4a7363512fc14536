import type { Env } from '../base/home.ts';
import type { Client } from './clients/client.ts';
import { isOurs, type ServerName } from './servers.ts';
import type { Settings } from './settings/tree.ts';
import TOOLS from './tools.generated.json' with { type: 'json' };

/** `routine` is the tools that delegate, wait and read, as their declarations say. */
export type Approval = 'none' | 'routine' | 'all';

export function toolsUnder(approval: Approval, server: ServerName): string[] {
  const { routine, asked } = TOOLS[server];
  return { none: [], routine, all: [...routine, ...asked] }[approval];
}

/**
 * The tools to approve when no flag says which. Undefined leaves them as they are: running setup again must not
 * approve what someone has chosen to be asked about, nor take back a tool that they approved by name.
 */
export async function toolsByDefault({ approvals }: Client, server: ServerName, entry: Settings, env: Env) {
  const { everything, tools } = await approvals.read(server, entry, env);
  const isDecided = isOurs(entry) || (approvals.key !== undefined && approvals.key in entry);
  return isDecided && !everything ? undefined : [...new Set([...toolsUnder('routine', server), ...tools])];
}
