import type { Env } from '../../base/home.ts';
import type { Edit } from '../changes.ts';
import type { ServerLaunch } from '../servers.ts';
import type { Settings } from '../settings/tree.ts';

/** What of one server a client runs without asking. */
interface Approved {
  /** The server as a whole, and so every tool that it has or will have. */
  everything: boolean;
  tools: string[];
}

export interface Approvals {
  read(server: string, entry: Settings, env: Env): Promise<Approved>;
  /** Whether a tool runs with no question, by every rule that we can see. The client was started in `project`. */
  runsUnasked(server: string, tool: string, entry: Settings, env: Env, project: string): Promise<boolean>;
  /** The edits after which these tools of the server run unasked, and no others. */
  edits(server: string, tools: readonly string[], env: Env): Edit[];
  /** The key of an entry by which its owner has answered the question for the whole server. */
  key?: string;
}

/** What sets one MCP client's configuration apart from the next one's. */
export interface Client {
  label: string;
  /** The user-level file that lists the servers, under `serversKey`. */
  serversFile(env: Env): string;
  serversKey: string;
  /** Adds this client's own keys to an entry that has its command, arguments and environment. */
  complete(entry: Settings, forward: readonly string[]): Settings;
  /** Whether a variable of the user's shell reaches the server. */
  passes(entry: Settings, variable: string): boolean;
  approvals: Approvals;
  /** A setting at the top of the file that our servers need. The user's own value for it stays. */
  needs?: { key: string; value: unknown; purpose: string };
  /** The client's own commands, where they can write the whole entry. */
  commands?: { program: string; add(name: string, launch: ServerLaunch): string[]; remove(name: string): string[] };
}
