import type { Command } from 'commander';
import { examples, JSON_FLAG } from '../output.ts';

const actions = () => import('../ledger/actions.ts');

export function addLedgerCommands(program: Command): void {
  const ledger = program.command('ledger').description('repair, export or import the record of jobs');
  ledger
    .command('repair')
    .description('set a damaged jobs.json aside and restore the last good state')
    .option(...JSON_FLAG)
    .addHelpText('after', examples('dev-triangle ledger repair'))
    .action(async (flags) => (await actions()).repair(flags));

  ledger
    .command('export')
    .description("write every record, this machine's or the team's, to one file")
    .argument('[file]', 'where to write it', 'jobs.json')
    .option('--force', 'replace the file if it exists')
    .option(...JSON_FLAG)
    .addHelpText('after', examples('dev-triangle ledger export', 'dev-triangle ledger export backup.json --force'))
    .action(async (file, flags) => (await actions()).exportTo(file, flags));

  ledger
    .command('import')
    .description("copy this machine's history into the team's database")
    .option(...JSON_FLAG)
    .addHelpText('after', examples('dev-triangle ledger import'))
    .action(async (flags) => (await actions()).importToTeam(flags));
}
