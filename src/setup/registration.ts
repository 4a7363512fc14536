import type { Env } from '../base/home.ts';
import { clip, oneLine } from '../base/text.ts';
import type { Edit } from './changes.ts';
import type { Client, Wishes } from './clients/client.ts';
import { isOurs, type ServerLaunch } from './servers.ts';
import { listAt, recordAt, type Settings, valueAt, withValue } from './settings/tree.ts';

const ALLOW_LIST = ['permissions', 'allow'];
/** These say how to reach one particular program, so they go when ours takes its place. */
const PROGRAM_KEYS = ['cwd', 'url', 'httpUrl', 'serverUrl', 'type'];

/** The edits that give a client one of our servers. Whatever else the user has put in its entry stays. */
export function register(client: Client, name: string, launch: ServerLaunch, wishes: Wishes, env: Env): Edit[] {
  const { label, serversKey, approval, commands } = client;
  const key = [serversKey, name];
  const entryEdit: Edit = {
    path: client.serversFile(env),
    apply: (settings) => withValue(settings, key, entryFor(client, launch, wishes, recordAt(settings, ...key))),
    describe(settings) {
      const existing = recordAt(settings, ...key);
      if (isOurs(existing)) return `update ${name} in ${label}`;
      const replaced = commandLine(existing);
      const approved = wishes.approve && 'key' in approval ? ', its tools approved' : '';
      return `register ${name} with ${label}${approved}${replaced && `, in place of ${replaced}`}`;
    },
    // An entry that exists may hold a secret, which must not appear on a command line.
    command: (settings) =>
      commands && valueAt(settings, key) === undefined ? [commands.program, ...commands.add(name, launch)] : undefined,
  };
  if (!wishes.approve || 'key' in approval) return [entryEdit];

  const rules = approval.rules(name);
  const missing = (settings: unknown) => rules.filter((rule) => !listAt(settings, ...ALLOW_LIST).includes(rule));
  const ruleEdit: Edit = {
    path: approval.file(env),
    apply: (settings) => withValue(settings, ALLOW_LIST, [...listAt(settings, ...ALLOW_LIST), ...missing(settings)]),
    describe: (settings) => `allow ${missing(settings).join(' and ')}`,
  };
  return [entryEdit, ruleEdit];
}

/** The edits that take a server and its allow rules out of a client again. */
export function unregister({ label, serversFile, serversKey, approval, commands }: Client, name: string, env: Env) {
  const entryEdit: Edit = {
    path: serversFile(env),
    apply: (settings) => withValue(settings, [serversKey, name], undefined),
    describe: () => `remove ${name} from ${label}`,
    command: () => commands && [commands.program, ...commands.remove(name)],
  };
  if ('key' in approval) return [entryEdit];

  const rules: unknown[] = approval.rules(name);
  const ruleEdit: Edit = {
    path: approval.file(env),
    apply(settings) {
      const allowed = listAt(settings, ...ALLOW_LIST);
      const kept = allowed.filter((rule) => !rules.includes(rule));
      return kept.length === allowed.length ? settings : withValue(settings, ALLOW_LIST, kept);
    },
    describe: () => `no longer allow ${rules.join(' or ')}`,
  };
  return [entryEdit, ruleEdit];
}

export function entryFor(client: Client, launch: ServerLaunch, wishes: Wishes, existing: Settings = {}): Settings {
  const kept = Object.entries(existing).filter(([key]) => isOurs(existing) || !PROGRAM_KEYS.includes(key));
  const env = { ...recordAt(existing, 'env'), ...launch.env };
  const entry = client.complete({ ...Object.fromEntries(kept), ...launch, env }, wishes);
  const { approval } = client;
  return wishes.approve && 'key' in approval
    ? { ...entry, [approval.key]: entry[approval.key] ?? approval.value }
    : entry;
}

/** The program of an entry and its script. Later arguments are left out, as people put keys there. */
export function commandLine(entry: Settings): string {
  const words = [entry.command, ...listAt(entry, 'args').slice(0, 1)].filter((word) => typeof word === 'string');
  return clip(oneLine(words.join(' ')), 200);
}
