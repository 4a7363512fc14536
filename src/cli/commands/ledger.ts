import type { Command } from 'commander';
import { JSON_FLAG } from '../output.ts';
import { declare } from './declare.ts';

const actions = () => import('../ledger/actions.ts');

export function addLedgerCommands(program: Command): void {
  const ledger = program.command('ledger').description('repair, export or import the record of jobs');
  declare(ledger, 'repair', 'set a damaged jobs.json aside and restore the last good state', ['ledger repair'])
    .option(...JSON_FLAG)
    .action(async (flags) => (await actions()).repair(flags));

  declare(ledger, 'export', "write every record, this machine's or the team's, to one file", [
    'ledger export',
    'ledger export backup.json --force',
  ])
    .argument('[file]', 'where to write it', 'jobs.json')
    .option('--force', 'replace the file if it exists')
    .option(...JSON_FLAG)
    .action(async (file, flags) => (await actions()).exportTo(file, flags));

  declare(ledger, 'import', "copy this machine's history into the team's database", ['ledger import'])
    .option(...JSON_FLAG)
    .action(async (flags) => (await actions()).importToTeam(flags));
}
