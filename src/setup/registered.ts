import { explain } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import { registerSecrets, secretsOf } from '../base/redact.ts';
import { createRuntime, type Runtime } from '../system/runtime.ts';
import { CLIENTS, type ClientName, ORCHESTRATOR_CLIENTS } from './clients/clients.ts';
import { CONTROL_SERVER } from './servers.ts';
import { readSettings } from './settings/file.ts';
import { recordAt, type Settings } from './settings/tree.ts';

/** Every server of the client, by name, or the `problem` that kept its file from being read. */
export async function registeredWith(name: ClientName, env: Env) {
  const { serversFile, serversKey } = CLIENTS[name];
  const path = serversFile(env);
  try {
    const all = recordAt((await readSettings(path)).settings, serversKey);
    return { path, servers: new Map(Object.keys(all).map((server) => [server, recordAt(all, server)])) };
  } catch (error) {
    return { path, servers: new Map<string, Settings>(), problem: explain(error).message };
  }
}

/** The variables to which an entry gives a value, as opposed to a reference for the client to fill in. */
export function fixedVariables(entry: Settings | undefined): Record<string, string> {
  const fixed = Object.entries(recordAt(entry, 'env')).flatMap(([name, value]): [string, string][] =>
    typeof value === 'string' && value !== '' && !value.startsWith('$') ? [[name, value]] : [],
  );
  const variables = Object.fromEntries(fixed);
  registerSecrets(secretsOf(variables));
  return variables;
}

/**
 * The runtime that the registered control plane has: its entry may name a home folder, a program or a key that this
 * shell does not. Without this, setup would turn someone away from the ledger that holds their jobs.
 */
export async function asRegistered(shell: Runtime): Promise<{ runtime: Runtime; notes: string[] }> {
  const clients = await Promise.all(ORCHESTRATOR_CLIENTS.map((name) => registeredWith(name, shell.env)));
  const adopted = clients
    .toReversed()
    .flatMap(({ servers }) => Object.entries(fixedVariables(servers.get(CONTROL_SERVER))))
    .filter(([name]) => !shell.env[name]);
  const runtime = createRuntime({ ...shell.env, ...Object.fromEntries(adopted) });
  const { home } = runtime.paths;
  const note = `Your client keeps its jobs in ${home}. Set DEV_TRIANGLE_HOME to that in your shell to see the same ones.`;
  return { runtime, notes: home === shell.paths.home ? [] : [note] };
}
