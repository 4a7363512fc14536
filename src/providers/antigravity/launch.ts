import { dirname } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { readText } from '../../base/files.ts';
import type { AgentRun, Launch } from '../contract.ts';
import type { AgentProgram } from '../program.ts';
import { serverNamesIn } from '../server-names.ts';
import { agyFiles } from './files.ts';
import { runOptions, skipsPermissions } from './options.ts';

const MAX_ARGUMENT_BYTES = process.platform === 'win32' ? 24_000 : 100_000;
const MAX_PREAMBLE_CHARS = 3000;
const MAX_CONFIG_BYTES = 2 ** 20;
const WINDOW_FLAGS = { new: ['--new-window'], reuse: ['--reuse-window'], none: [] };

/** The command line in each of the three execution styles. */
export async function buildLaunch(
  run: AgentRun,
  { command, leadingArgs }: AgentProgram,
  { takesSettings }: { takesSettings: boolean },
): Promise<Launch> {
  const { executionStyle, promptArg, mode, windowMode } = runOptions(run.config, run.env);
  const extra = run.config.args ?? [];
  const fits = fitsCommandLine(command, run.prompt);

  if (executionStyle !== 'agy_print') {
    const prompt = fits ? run.prompt : promptByReference(run);
    const args =
      executionStyle === 'ide_chat'
        ? ['chat', '--mode', mode, ...WINDOW_FLAGS[windowMode], ...extra]
        : [...extra, promptArg];
    return { command, args: [...leadingArgs, ...args, prompt] };
  }

  const args = [...leadingArgs, ...(await agyFlags(run, takesSettings)), ...extra];
  const env = { AGY_CLI_DISABLE_AUTO_UPDATE: 'true' };
  if (fits) return { command, args: [...args, '--print', run.prompt], env };
  const stdin = `${JSON.stringify({ event: 'user', message: { content: run.prompt } })}\n`;
  return { command, args: [...args, '--input-format', 'stream-json'], env, stdin };
}

/** One line that says how to report, and where the brief is. */
function promptByReference({ prompt, handoffPath }: AgentRun): string {
  // Our own paragraphs come before the brief, which starts with its title.
  const [preamble = ''] = prompt.split('\n# ', 1);
  const lines = preamble.slice(0, MAX_PREAMBLE_CHARS).split('\n').filter(Boolean);
  return `Do what the file ${handoffPath} says. ${lines.join('; ')}`;
}

async function agyFlags(run: AgentRun, takesSettings: boolean): Promise<string[]> {
  const { config, env, resumeSession } = run;
  const model = config.model ?? env.ANTIGRAVITY_AGY_MODEL;
  const settings = takesSettings ? ['--settings', JSON.stringify({ toolPermission: 'proceed-in-sandbox' })] : [];
  // The results folder holds other handoffs' reports too, so agy gets it only when it has no report server.
  const reportsByFile = !(await hasReportServer(run));
  const folders = reportsByFile ? [run.folder, dirname(run.resultPath)] : [run.folder];
  return [
    ...folders.flatMap((folder) => ['--add-dir', folder]),
    ...['--output-format', 'stream-json', '--print-timeout', printTimeout(run), '--disable-slash-commands'],
    ...(skipsPermissions(env) ? ['--dangerously-skip-permissions'] : ['--sandbox', ...settings]),
    ...(run.role === 'worker' || reportsByFile ? ['--mode', 'accept-edits'] : []),
    ...(model ? ['--model', model] : []),
    ...(resumeSession ? ['--conversation', resumeSession] : []),
  ];
}

/** agy reads its timeout as a Go duration, in which a bare number is an error. */
function printTimeout({ env, timeoutSec }: AgentRun): string {
  const written = env.ANTIGRAVITY_AGY_PRINT_TIMEOUT?.trim().toLowerCase() || String(Math.ceil(timeoutSec));
  if (/^\d+$/.test(written)) return `${written}s`;
  if (/^(\d+(\.\d+)?(ms|s|m|h))+$/.test(written)) return written;
  throw new TriangleError('invalid_arguments', 'ANTIGRAVITY_AGY_PRINT_TIMEOUT is no duration. Write it as 90s or 30m.');
}

async function hasReportServer({ env, reportServer }: AgentRun): Promise<boolean> {
  const text = await readText(agyFiles(env).mcpConfig, MAX_CONFIG_BYTES).catch(() => undefined);
  return (await serverNamesIn(text)).includes(reportServer.name);
}

/** No prompt fits a .cmd or .bat file: cmd.exe runs those, and ends an argument at its first line break. */
function fitsCommandLine(command: string, prompt: string): boolean {
  return !/\.(cmd|bat)$/i.test(command) && !prompt.includes('\0') && Buffer.byteLength(prompt) <= MAX_ARGUMENT_BYTES;
}
