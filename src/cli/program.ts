import { Command, CommanderError } from 'commander';
import { VERSION } from '../base/install.ts';
import { addGcCommand } from './commands/gc.ts';
import { addInitCommand } from './commands/init.ts';
import { addDecideCommands, addLookCommands, addStartCommands } from './commands/jobs.ts';
import { addLedgerCommands } from './commands/ledger.ts';
import { addMcpCommand } from './commands/mcp.ts';
import { addPhasesCommands } from './commands/phases.ts';
import { addSetupCommands } from './commands/setup.ts';
import { addSysmlCommands } from './commands/sysml.ts';
import { addTeamCommands } from './commands/team.ts';
import { addUiCommand } from './commands/ui.ts';
import { EXIT, examples, printJson, reportFailure } from './output.ts';

/** Command files only declare. Each action imports its core on first use, so no command pays for another. */
export function createProgram(): Command {
  const program = new Command('dev-triangle')
    .description('Hand coding work to agents, and get back a change that a machine has checked.')
    .version(VERSION)
    .showHelpAfterError('Add --help for usage and examples.')
    .configureHelp({ subcommandTerm: (command) => command.name(), minWidthToWrap: 20 })
    .exitOverride()
    .addHelpText(
      'after',
      examples(
        'dev-triangle setup',
        'dev-triangle delegate "Fix the date parser"',
        'dev-triangle verify --verifier none',
      ),
    );
  addStartCommands(program.commandsGroup('Start work:'));
  addLookCommands(program.commandsGroup('See it:'));
  addUiCommand(program);
  addDecideCommands(program.commandsGroup('Decide:'));
  addPhasesCommands(program.commandsGroup('Plans and models:'));
  addSysmlCommands(program);
  addTeamCommands(program.commandsGroup('In a team:'));
  addSetupCommands(program.commandsGroup('Set up and maintain:'));
  addInitCommand(program);
  addGcCommand(program);
  addLedgerCommands(program);
  addMcpCommand(program);
  program.helpCommand('help [command]', "show a command's options and examples");
  return program;
}

export async function runCommandLine(args: string[]): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', () => process.exit());
  process.stderr.on('error', () => {});
  try {
    await createProgram().parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' });
  } catch (error) {
    const json = args.includes('--json');
    if (error instanceof CommanderError) reportUsage(error, json);
    else reportFailure(error, json);
  }
}

/** The parser has already said on stderr what is wrong. */
function reportUsage({ exitCode, message }: CommanderError, json: boolean): void {
  if (exitCode === 0) return;
  if (json) printJson({ error: message.replace(/^error: /, ''), code: 'invalid_arguments' });
  process.exitCode = EXIT.usage;
}
