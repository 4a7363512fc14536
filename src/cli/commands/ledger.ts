import type { Command } from 'commander';
import type { Repair } from '../../../ledger/repair.ts';
import { homePaths } from '../../base/home.ts';
import { examples, JSON_FLAG, type OutputOptions, printResult } from '../output.ts';

export function addLedgerCommands(program: Command): void {
  program
    .command('ledger')
    .description('look after jobs.json')
    .command('repair')
    .description('set a damaged jobs.json aside and restore the last good state')
    .option(...JSON_FLAG)
    .addHelpText('after', examples('dev-triangle ledger repair'))
    .action(async (options: OutputOptions) => {
      const { repairLedger } = await import('../../../ledger/repair.ts');
      printResult(await repairLedger(homePaths(process.env)), options, describe);
    });
}

function describe({ outcome, ledgerPath, records, setAside }: Repair): string {
  const headline = {
    healthy: `${ledgerPath} is in good order. Nothing was changed.`,
    restored: `Restored ${ledgerPath} from its recovery copy. Records in it: ${records}.`,
    restarted:
      `There was no good copy of ${ledgerPath}, so it starts afresh; archived records remain. ` +
      'To get the others back, correct the damaged file and copy it over the new one.',
  }[outcome];
  return [headline, ...setAside.map((path) => `The damaged file is kept as ${path}`)].join('\n');
}
