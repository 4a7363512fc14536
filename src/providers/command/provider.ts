import type { ProviderConfig } from '../../../ledger/common.ts';
import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import type { LocalAgent } from '../contract.ts';
import { plainReader } from '../plain-reader.ts';
import { findFirst } from '../program.ts';

/** Any program: it runs in the work folder with the prompt on stdin, and reports through the result file. */
export const commandProvider: LocalAgent = {
  runs: 'locally',
  keys: [],
  settings: [],
  reportsOnly: 'nothing',

  missing: async (config, env) => ((await locate(config, env)) ? undefined : notFound(config)),

  // Running it would start real work, since we know no harmless flag.
  async detect(config, { env }) {
    const command = await locate(config, env);
    return command ? { command } : { ready: false, problem: notFound(config) };
  },

  async launch({ config, env, prompt }) {
    const command = await locate(config, env);
    if (!command) throw new TriangleError('program_not_found', notFound(config));
    return { command, args: [...(config.command?.slice(1) ?? []), ...(config.args ?? [])], stdin: prompt };
  },

  reader: plainReader,
};

function locate(config: ProviderConfig, env: Env): Promise<string | undefined> {
  return findFirst(config.command?.slice(0, 1) ?? [], env);
}

function notFound({ name, command }: ProviderConfig): string {
  return `${command?.[0]}, the program of the provider ${name}, was not found. Install it, or correct the profile.`;
}
