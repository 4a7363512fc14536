import { Command, CommanderError } from 'commander';
import { VERSION } from '../base/install.ts';
import { addInitCommand } from './commands/init.ts';
import { addJobCommands } from './commands/jobs.ts';
import { addLedgerCommands } from './commands/ledger.ts';
import { addMcpCommand } from './commands/mcp.ts';
import { addPhasesCommands } from './commands/phases.ts';
import { addSetupCommands } from './commands/setup.ts';
import { addSysmlCommands } from './commands/sysml.ts';
import { addUiCommand } from './commands/ui.ts';
import { EXIT, examples, reportFailure } from './output.ts';

/** Command files only declare. Each action imports its core on first use, so no command pays for another. */
export function createProgram(): Command {
  const program = new Command('dev-triangle')
    .description('Hand coding work to agents, and get back a change that a machine has checked.')
    .version(VERSION)
    .showHelpAfterError('Add --help for usage and examples.')
    .exitOverride()
    .addHelpText(
      'after',
      examples(
        'dev-triangle setup',
        'dev-triangle delegate "Fix the date parser"',
        'dev-triangle verify --verifier none',
      ),
    );
  addJobCommands(program);
  addUiCommand(program);
  addSetupCommands(program);
  addInitCommand(program);
  addPhasesCommands(program);
  addSysmlCommands(program);
  addLedgerCommands(program);
  addMcpCommand(program);
  return program;
}

export async function runCommandLine(args: string[]): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', () => process.exit());
  try {
    await createProgram().parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    else reportFailure(error, args.includes('--json'));
  }
}
