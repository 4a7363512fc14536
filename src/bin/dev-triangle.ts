import '../base/zod-settings.ts';
import { SERVERS, startServer } from '../mcp/servers.ts';

async function main(args: string[]): Promise<void> {
  // Codex gives a server about a second to start, so the control plane does not wait for the command parser.
  if (args.length === 1 && args[0] === 'mcp') return startServer(SERVERS.control);
  const { runCommandLine } = await import('../cli/program.ts');
  await runCommandLine(args);
}

void main(process.argv.slice(2));
