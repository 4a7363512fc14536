import { existsSync } from 'node:fs';
import { ownProgram } from '../base/install.ts';
import type { Runtime } from '../system/runtime.ts';
import { listAt, type Settings } from './settings/tree.ts';

export const CONTROL_SERVER = 'dev_triangle';
export const REPORT_SERVER = 'dev-triangle-report';
export const OPTIONAL_SERVERS = ['overseer', 'sysmledgraph'] as const;
export const SERVER_NAMES = [CONTROL_SERVER, REPORT_SERVER, ...OPTIONAL_SERVERS] as const;
export type ServerName = (typeof SERVER_NAMES)[number];

const OUR_SCRIPT = /[/\\]dev-triangle(-report)?\.cjs$/;
const LAUNCHER_WORD = /(^|[/\\])(node|npx|cmd)(\.\w+)?$|^-|^\/c$/i;

export interface ServerLaunch {
  command: string;
  args: string[];
  /** Written out as values, so never a secret. */
  env: Record<string, string>;
}

/** How a client starts one of our servers, whatever its PATH and working folder. */
export function launchOf(name: ServerName, { env, paths }: Runtime): ServerLaunch {
  const { command, args } =
    name === REPORT_SERVER
      ? ownProgram(REPORT_SERVER)
      : ownProgram('dev-triangle', 'mcp', ...(name === CONTROL_SERVER ? [] : [name]));
  const handoffs = env.ANTIGRAVITY_HANDOFF_DIR ? { ANTIGRAVITY_HANDOFF_DIR: paths.handoffs } : undefined;
  return { command: lastingPath(command), args, env: { DEV_TRIANGLE_HOME: paths.home, ...handoffs } };
}

/** Whether a client's entry starts this package, from any folder, rather than another program of the same name. */
export function isOurs(entry: Settings): boolean {
  const words = [entry.command, ...listAt(entry, 'args')].map(String);
  const program = words.find((word) => !LAUNCHER_WORD.test(word)) ?? '';
  return (
    /(^|[/\\])dev-triangle(-report)?(\.cmd|@[\w.-]+)?$/.test(program) || words.some((word) => OUR_SCRIPT.test(word))
  );
}

/** Homebrew deletes a version's folder when it upgrades, and keeps a link to the current one. */
function lastingPath(node: string): string {
  const linked = node.replace(/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/');
  return existsSync(linked) ? linked : node;
}
