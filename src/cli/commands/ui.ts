import { type Command, InvalidArgumentError } from 'commander';
import { JSON_FLAG, type OutputOptions, printResult } from '../output.ts';
import { declare } from './declare.ts';

export function addUiCommand(program: Command): void {
  declare(program, 'ui', 'serve the dashboard on this machine, and print its address', ['ui', 'ui --port 4747'])
    .option('--port <number>', 'the port to listen on (default: any free one)', parsePort)
    .option(...JSON_FLAG)
    .action(async (options: OutputOptions & { port?: number }) => {
      const { startDashboard } = await import('../../dashboard/server.ts');
      const { openRuntime } = await import('../../team/open.ts');
      const { url, port, close } = await startDashboard(await openRuntime(), {
        port: options.port,
        folder: process.cwd(),
      });
      // It is left running for days. Without this, V8 answers a long log by doubling its young heap, and keeps it.
      (await import('node:v8')).setFlagsFromString('--semi-space-growth-factor=1');
      const stopped = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
      printResult({ url, port }, options, () => url);
      if (process.stderr.isTTY) {
        process.stderr.write('Open this address, and keep it to yourself. Ctrl-C stops the dashboard; jobs go on.\n');
      }
      await stopped;
      await close();
    });
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a whole number up to 65535.');
}
