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
      const approved = wishes.approve && 'key' in approval ? ', its tools approved' : '';
      const isWithdrawn = wishes.approve === false && 'key' in approval && existing[approval.key] === approval.value;
      if (isOurs(existing))
        return `update ${name} in ${label}${isWithdrawn ? ', its tools no longer approved' : approved}`;
      const replaced = commandLine(existing);
      return `register ${name} with ${label}${approved}${replaced && `, in place of ${replaced}`}`;
    },
    // An entry that exists may hold a secret, which must not appear on a command line.
    command: (settings) =>
      commands && valueAt(settings, key) === undefined ? [commands.program, ...commands.add(name, launch)] : undefined,
  };
  return [entryEdit, ...ruleEdits(client, name, wishes.approve, env)];
}

/** The edits that take a server and its allow rules out of a client again. */
export function unregister(client: Client, name: string, env: Env): Edit[] {
  const { label, serversKey, commands } = client;
  const entryEdit: Edit = {
    path: client.serversFile(env),
    apply: (settings) => withValue(settings, [serversKey, name], undefined),
    describe: () => `remove ${name} from ${label}`,
    command: () => commands && [commands.program, ...commands.remove(name)],
  };
  return [entryEdit, ...ruleEdits(client, name, false, env)];
}

export function entryFor(client: Client, launch: ServerLaunch, wishes: Wishes, existing: Settings = {}): Settings {
  const kept = Object.entries(existing).filter(([key]) => isOurs(existing) || !PROGRAM_KEYS.includes(key));
  const env = { ...recordAt(existing, 'env'), ...launch.env };
  const entry = client.complete({ ...Object.fromEntries(kept), ...launch, env }, wishes);
  const { approval } = client;
  if (!('key' in approval) || wishes.approve === undefined) return entry;
  if (wishes.approve) return { ...entry, [approval.key]: approval.value };
  return entry[approval.key] === approval.value ? recordAt(withValue(entry, [approval.key], undefined)) : entry;
}

/** Running setup again must not approve what someone has chosen to be asked about. */
export function isApprovalDecided({ approval }: Client, existing: Settings = {}): boolean {
  return isOurs(existing) || ('key' in approval && approval.key in existing);
}

/** The program of an entry and its script. Later arguments are left out, as people put keys there. */
export function commandLine(entry: Settings): string {
  const words = [entry.command, ...listAt(entry, 'args').slice(0, 1)].filter((word) => typeof word === 'string');
  return clip(oneLine(words.join(' ')), 200);
}

function ruleEdits({ approval }: Client, name: string, approve: boolean | undefined, env: Env): Edit[] {
  if ('key' in approval || approve === undefined) return [];
  const rules: unknown[] = approval.rules(name);
  const apply = (settings: unknown) => {
    const allowed = listAt(settings, ...ALLOW_LIST);
    const wanted = approve
      ? [...allowed, ...rules.filter((rule) => !allowed.includes(rule))]
      : allowed.filter((rule) => !rules.includes(rule));
    return wanted.length === allowed.length ? settings : withValue(settings, ALLOW_LIST, wanted);
  };
  const describe = () => (approve ? `allow ${rules.join(' and ')}` : `no longer allow ${rules.join(' or ')}`);
  return [{ path: approval.file(env), apply, describe }];
}
