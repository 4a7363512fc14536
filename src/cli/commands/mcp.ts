import { Argument, type Command } from 'commander';
import { SERVERS, startServer } from '../../mcp/servers.ts';
import { declare } from './declare.ts';

export function addMcpCommand(program: Command): void {
  declare(program, 'mcp', 'serve MCP over stdio; your agent starts this', ['mcp', 'mcp overseer', 'mcp sysmledgraph'])
    .addArgument(new Argument('[server]', 'which server').choices(Object.keys(SERVERS)).default('control'))
    .action((server: keyof typeof SERVERS) => startServer(SERVERS[server]));
}
