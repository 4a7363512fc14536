import { plainReader } from '../plain-reader.ts';
import { findAgent } from '../program.ts';
import { programAgent } from '../program-agent.ts';

/** Any program: it runs in the work folder with the prompt on stdin, and reports through the result file. */
export const commandProvider = programAgent({
  settings: [],
  reportsOnly: 'nothing',
  locate: (config, env) => findAgent(config.command?.slice(0, 1) ?? [], config, env),
  notFound: ({ name, command }) =>
    `${command?.[0]}, the program of the provider ${name}, was not found. Install it, or correct the profile.`,

  // Running it would start real work, since we know no harmless flag.
  examine: async () => ({}),

  async launch({ config, prompt }, { command, leadingArgs }) {
    return { command, args: [...leadingArgs, ...(config.args ?? [])], stdin: prompt };
  },

  reader: plainReader,
});
