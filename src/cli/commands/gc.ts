import { type Command, Option } from 'commander';
import { age, duration } from '../jobs/flags.ts';
import { examples, JSON_FLAG } from '../output.ts';

const DEFAULT_AGE = '14d';

export function addGcCommand(program: Command): void {
  program
    .command('gc')
    .description('remove old logs, worktrees and refs, after showing them')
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
    .addHelpText(
      'after',
      examples('dev-triangle gc', 'dev-triangle gc --older-than 2d --yes', 'dev-triangle gc --unlanded --dry-run'),
    )
    .action(async (flags) => (await import('../jobs/gc.ts')).gc(flags));
}
