import type { Command } from 'commander';
import { examples } from '../output.ts';

/** Adds a command. Each of `uses` is an example for its help, without the program's name. */
export function declare(parent: Command, name: string, description: string, uses: string[]): Command {
  const help = examples(...uses.map((use) => `dev-triangle ${use}`));
  return parent.command(name).description(description).addHelpText('after', help);
}
