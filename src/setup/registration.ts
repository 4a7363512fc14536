import type { Env } from '../base/home.ts';
import { clip, oneLine } from '../base/text.ts';
import type { Edit } from './changes.ts';
import type { Client } from './clients/client.ts';
import { isOurs, type ServerLaunch } from './servers.ts';
import { listAt, recordAt, type Settings, valueAt, withValue } from './settings/tree.ts';

/** These say how to reach one particular program, so they go when ours takes its place. */
const PROGRAM_KEYS = ['cwd', 'url', 'httpUrl', 'serverUrl', 'type'];

interface Wishes {
  /** Names of the variables that have to reach the server. */
  forward: readonly string[];
  /** The tools that are to run without a question. Undefined leaves that as it is. */
  approved: readonly string[] | undefined;
}

/** The edits that give a client one of our servers. Whatever else the user has put in its entry stays. */
export function register(client: Client, name: string, launch: ServerLaunch, wishes: Wishes, env: Env): Edit[] {
  const { label, serversKey, approvals, commands } = client;
  const key = [serversKey, name];
  const entryEdit: Edit = {
    path: client.serversFile(env),
    apply: (settings) => withValue(settings, key, entryFor(client, launch, wishes.forward, recordAt(settings, ...key))),
    describe(settings) {
      const existing = recordAt(settings, ...key);
      if (isOurs(existing)) return `update ${name} in ${label}`;
      const replaced = commandLine(existing);
      return `register ${name} with ${label}${replaced && `, in place of ${replaced}`}`;
    },
    // An entry that exists may hold a secret, which must not appear on a command line.
    command: (settings) =>
      commands && valueAt(settings, key) === undefined ? [commands.program, ...commands.add(name, launch)] : undefined,
  };
  return [entryEdit, ...(wishes.approved ? approvals.edits(name, wishes.approved, env) : [])];
}

/** The edits that take a server and its approvals out of a client again. */
export function unregister(client: Client, name: string, env: Env): Edit[] {
  const { label, serversKey, approvals, commands } = client;
  const entryEdit: Edit = {
    path: client.serversFile(env),
    apply: (settings) => withValue(settings, [serversKey, name], undefined),
    describe: () => `remove ${name} from ${label}`,
    command: () => commands && [commands.program, ...commands.remove(name)],
  };
  return [entryEdit, ...approvals.edits(name, [], env).filter(({ path }) => path !== entryEdit.path)];
}

/** The edit that gives a client the setting that it `needs`, or takes it back. */
export function neededSetting({ label, needs, serversFile }: Client, isWanted: boolean, env: Env): Edit[] {
  if (!needs) return [];
  const { key, value, purpose } = needs;
  const [from, to] = isWanted ? [undefined, value] : [value, undefined];
  return [
    {
      path: serversFile(env),
      describe: () => (isWanted ? `have ${label} ${purpose} (${key})` : `remove ${key}`),
      apply: (settings) => (valueAt(settings, [key]) === from ? withValue(settings, [key], to) : settings),
    },
  ];
}

function entryFor(client: Client, launch: ServerLaunch, forward: readonly string[], existing: Settings): Settings {
  const kept = Object.entries(existing).filter(([key]) => isOurs(existing) || !PROGRAM_KEYS.includes(key));
  const env = { ...recordAt(existing, 'env'), ...launch.env };
  return client.complete({ ...Object.fromEntries(kept), ...launch, env }, forward);
}

/** The program of an entry and its script. Later arguments are left out, as people put keys there. */
export function commandLine(entry: Settings): string {
  const words = [entry.command, ...listAt(entry, 'args').slice(0, 1)].filter((word) => typeof word === 'string');
  return clip(oneLine(words.join(' ')), 200);
}
