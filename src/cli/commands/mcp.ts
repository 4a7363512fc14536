import { Argument, type Command } from 'commander';
import { SERVERS, startServer } from '../../mcp/servers.ts';
import { examples } from '../output.ts';

export function addMcpCommand(program: Command): void {
  program
    .command('mcp')
    .description('serve MCP over stdio; your agent starts this')
    .addArgument(new Argument('[server]', 'which server').choices(Object.keys(SERVERS)).default('control'))
    .addHelpText('after', examples('dev-triangle mcp', 'dev-triangle mcp overseer', 'dev-triangle mcp sysmledgraph'))
    .action((server: keyof typeof SERVERS) => startServer(SERVERS[server]));
}
