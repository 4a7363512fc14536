import { type Command, Option } from 'commander';
import { JSON_FLAG } from '../output.ts';
import { declare } from './declare.ts';

const CLIENTS = ['codex', 'claude', 'gemini'];
const CHOOSING = ['profile', 'orchestrator', 'worker', 'verifier', 'client'];

export function addSetupCommands(program: Command): void {
  declare(program, 'setup', 'find your agents, save a profile and register the servers', [
    'setup',
    'setup --profile claude-only --overseer',
    'setup --verifier codex --dry-run',
    'setup --print',
  ])
    .option('--profile <name or file>', 'use this profile instead of the saved or proposed one')
    .option('--orchestrator <client>', `who delegates: ${CLIENTS.join(', ')} or other`)
    .option('--worker <provider>', 'who writes the change')
    .option('--verifier <provider>', 'who reviews it, or none')
    .addOption(new Option('--client <clients...>', 'register with these clients too').choices(CLIENTS))
    .option('--overseer', 'register the planning server too')
    .option('--sysmledgraph', 'register the SysML model server too')
    .option('--forward <variables...>', 'more variables for the client to pass on, by name')
    .option('--approve', 'approve the tools that delegate, wait and read (the default for a new entry)')
    .addOption(new Option('--approve-all', 'approve landing, accepting a risk and publishing too').conflicts('approve'))
    .option('--no-approve', 'have the client ask before it runs a tool')
    .option('--dry-run', 'show the changes and make none')
    .option('-y, --yes', 'do not ask before making the changes')
    .addOption(
      new Option('--remove', 'take our servers out of every client').conflicts([
        ...CHOOSING,
        ...['overseer', 'sysmledgraph', 'forward', 'approve', 'approveAll'],
      ]),
    )
    .addOption(
      new Option('--print [client]', 'only print the configuration; with no name, for any other MCP client')
        .choices([...CLIENTS, 'antigravity'])
        .conflicts([...CHOOSING, 'remove']),
    )
    .option(...JSON_FLAG)
    .action(async (options) => (await import('../setup/setup.ts')).runSetup(options));

  declare(program, 'doctor', 'check the servers, the ledger, git, the profile, each provider and each registration', [
    'doctor',
    'doctor --json',
  ])
    .option(...JSON_FLAG)
    .action(async (options) => (await import('../setup/doctor.ts')).runDoctor(options));
}
