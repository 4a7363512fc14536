import { type Command, Option } from 'commander';
import { age, duration } from '../jobs/flags.ts';
import { JSON_FLAG } from '../output.ts';
import { declare } from './declare.ts';

const DEFAULT_AGE = '14d';

export function addGcCommand(program: Command): void {
  declare(program, 'gc', 'remove old logs, worktrees and refs, after showing them', [
    'gc',
    'gc --older-than 2d --yes',
    'gc --unlanded --dry-run',
  ])
    .addOption(
      new Option('--older-than <time>', 'only what has been idle this long')
        .argParser(age)
        .default(duration(DEFAULT_AGE), DEFAULT_AGE),
    )
    .option('--unlanded', 'also remove work that has not landed, for good')
    .addOption(new Option('--whole-team', "as --unlanded, and the other members' work too").implies({ unlanded: true }))
    .addOption(new Option('-n, --dry-run', 'only show what would go').conflicts('yes'))
    .option('-y, --yes', 'do not ask; a script removes nothing without this')
    .option(...JSON_FLAG)
    .action(async (flags) => (await import('../jobs/gc.ts')).gc(flags));
}
