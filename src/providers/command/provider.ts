import type { ProviderConfig } from '../../../ledger/common.ts';
import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { tail } from '../../base/text.ts';
import type { AgentRun, LocalAgent, OutputReader } from '../contract.ts';
import { findFirst } from '../program.ts';

const FINAL_MESSAGE_CHARS = 2000;

/** Any program: it runs in the work folder with the prompt on stdin, and reports through the result file. */
export const commandProvider: LocalAgent = {
  runs: 'locally',
  keys: [],
  settings: [],

  missing: async (config, env) => ((await locate(config, env)) ? undefined : notFound(config)),

  // Running it would start real work, since we know no harmless flag.
  async detect(config, { env }) {
    const command = await locate(config, env);
    return command ? { ready: true, command } : { ready: false, problem: notFound(config) };
  },

  async launch({ config, env, prompt }) {
    const command = await locate(config, env);
    if (!command) throw new TriangleError('program_not_found', notFound(config));
    return { command, args: [...(config.command?.slice(1) ?? []), ...(config.args ?? [])], stdin: prompt };
  },

  reader: plainReader,
};

/** For a program whose output has no known form: only its exit code says how it went. */
export function plainReader({ config }: AgentRun): OutputReader {
  const printed = { stdout: '', stderr: '' };
  return {
    line(stream, text) {
      printed[stream] = tail(`${printed[stream]}${text}\n`, FINAL_MESSAGE_CHARS);
      return undefined;
    },
    outcome(exitCode) {
      const finalMessage = printed.stdout.trim() || undefined;
      if (exitCode === 0) return { ending: 'finished', finalMessage };
      const how = exitCode === undefined ? 'was ended' : `exited with ${exitCode}`;
      return {
        ending: 'failed',
        finalMessage,
        detail: `${config.name} ${how}. ${tail(printed.stderr.trim(), 500)}`.trim(),
      };
    },
  };
}

function locate(config: ProviderConfig, env: Env): Promise<string | undefined> {
  return findFirst(config.command?.slice(0, 1) ?? [], env);
}

function notFound({ name, command }: ProviderConfig): string {
  return `${command?.[0]}, the program of the provider ${name}, was not found. Install it, or correct the profile.`;
}
