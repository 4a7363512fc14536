import type { Command } from 'commander';
import { oneLine } from '../../base/text.ts';
import type { Initialised } from '../../checks/inference/init.ts';
import { repeated } from '../jobs/flags.ts';
import { JSON_FLAG, type OutputOptions, printResult } from '../output.ts';
import { declare } from './declare.ts';

export function addInitCommand(program: Command): void {
  declare(
    program,
    'init',
    "write a repository's checks to .dev-triangle/verify.json, or validate the file that is there",
    ['init', 'init --command "make lint" --command "make test"'],
  )
    .argument('[path]', 'a folder of the repository', '.')
    .option(
      '--command <line>',
      'a command that checks the project, in place of the inferred ones (repeatable)',
      repeated,
    )
    .option(...JSON_FLAG)
    .action(async (path: string, options: OutputOptions & { command?: string[] }) => {
      const { initChecks } = await import('../../checks/inference/init.ts');
      const { commandText } = await import('../../checks/suites/verify-file.ts');
      printResult(await initChecks(path, options.command ?? []), options, (result) => describe(result, commandText));
    });
}

function describe(result: Initialised, show: (command: Initialised['setup'][number]) => string): string {
  const { path, created, setup, suites, next } = result;
  const lines = [
    ...setup.map((command) => `setup: ${show(command)}`),
    ...Object.entries(suites).flatMap(([name, { commands }]) => commands.map((command) => `${name}: ${show(command)}`)),
  ];
  const headline = created ? `Wrote ${oneLine(path)}` : `${oneLine(path)} is valid. Nothing was changed.`;
  return [headline, ...lines.map((line) => `  ${oneLine(line)}`), ...(next ? [next] : [])].join('\n');
}
