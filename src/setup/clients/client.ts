import type { Env } from '../../base/home.ts';
import type { ServerLaunch } from '../servers.ts';
import type { Settings } from '../settings/tree.ts';

export interface Wishes {
  /** Names of the variables that have to reach the server. */
  forward: readonly string[];
  /** Whether its tools run without a question each time. Undefined leaves that as it is. */
  approve: boolean | undefined;
}

/** What sets one MCP client's configuration apart from the next one's. */
export interface Client {
  label: string;
  /** The user-level file that lists the servers, under `serversKey`. */
  serversFile(env: Env): string;
  serversKey: string;
  /** Adds this client's own keys to an entry that has its command, arguments and environment. */
  complete(entry: Settings, wishes: Wishes): Settings;
  /** Whether a variable of the user's shell reaches the server. */
  passes(entry: Settings, variable: string): boolean;
  /** Tools are approved by a key of the entry, or by rules in the `permissions.allow` list of another file. */
  approval: { key: string; value: unknown } | { file(env: Env): string; rules(serverName: string): string[] };
  /** The client's own commands, where they can write the whole entry. */
  commands?: { program: string; add(name: string, launch: ServerLaunch): string[]; remove(name: string): string[] };
}
