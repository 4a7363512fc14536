import { hostname } from 'node:os';
import { type Command, InvalidArgumentError } from 'commander';
import { count, repeated } from '../jobs/flags.ts';
import { JSON_FLAG } from '../output.ts';
import { declare } from './declare.ts';

const LEASE_SEC = { usual: 60, least: 3 };

export function addTeamCommands(program: Command): void {
  declare(program, 'runner', "do the team's work on this machine, until SIGTERM drains it", [
    'runner --repo git@github.com:acme/app.git',
    'runner --repo . --slots 2',
  ])
    .requiredOption('--repo <url>', 'a repository that it may work on, or a checkout of it; repeat for more', repeated)
    .option('--slots <n>', "how many tasks at once (default: the profile's maxParallel)", atLeast(1))
    .option('--name <name>', "what the team calls it (default: this machine's name)")
    .option(
      '--lease <seconds>',
      'how long it may be silent before others take its jobs',
      atLeast(LEASE_SEC.least),
      LEASE_SEC.usual,
    )
    .action(async (flags) => (await import('../team/runner.ts')).runRunner({ name: hostname(), ...flags }));

  declare(program, 'runners', "list the team's runners and what each can do", ['runners'])
    .option(...JSON_FLAG)
    .action(async (flags) => (await import('../team/runners.ts')).showRunners(flags));
}

function atLeast(least: number) {
  return (text: string): number => {
    if (count(text) < least) throw new InvalidArgumentError(`Give ${least} or more.`);
    return count(text);
  };
}
