import { delimiter, join } from 'node:path';
import { clip, oneLine, printable } from '../../base/text.ts';
import { narrowEnvironment } from '../../system/environment.ts';
import { findProgram, run } from '../../system/process.ts';
import { fold } from '../model.ts';
import type { Workspace } from '../workspace.ts';
import type { Issue } from './general-rules.ts';
import { LINTERS, type Linter, type Role } from './linters.ts';

const TIMEOUT_MS = 300_000;
/** Well below the shortest limit on a command line, which is that of cmd.exe. */
const MAX_ARGUMENT_CHARS = 6000;
const LOCAL_PROGRAMS = ['node_modules/.bin', '.venv/bin', '.venv/Scripts'];

export interface LintJob {
  tool: string;
  role: Role;
  files: string[];
}

export interface LintRun extends Omit<LintJob, 'files'> {
  outcome: 'passed' | 'failed' | 'not_run';
  /** Why it was not run, with the next step. */
  reason?: string;
  command?: string;
  issues: Issue[];
}

export async function runLinter(
  { root, runtime }: Workspace,
  { tool, role, files }: LintJob,
  { fix, signal }: { fix: boolean; signal: AbortSignal },
): Promise<LintRun> {
  const known = Object.entries({ ...LINTERS.linter, ...LINTERS.formatter, ...LINTERS[role] });
  const [name, linter] = known.find(([key]) => fold(key) === fold(tool)) ?? [];
  const command = name && linter && commandOf(name, linter);
  const notRun = (reason: string): LintRun => ({ tool, role, outcome: 'not_run', reason, command, issues: [] });
  if (!name || !linter) return notRun(`It is not one of: ${Object.keys(LINTERS[role]).join(', ')}. Run it in a suite.`);
  const path = [...LOCAL_PROGRAMS.map((folder) => join(root, folder)), runtime.env.PATH ?? runtime.env.Path];
  const env = { ...narrowEnvironment(runtime.env), PATH: path.join(delimiter), NO_COLOR: '1' };
  const program = await findProgram(linter.program ?? name, env);
  if (!program) return notRun(`${linter.program ?? name} is not installed. Install it, or add it to PATH.`);

  const options = { cwd: root, env, timeoutMs: TIMEOUT_MS, signal };
  const issues: Issue[] = [];
  for (const batch of batchesOf(linter, files)) {
    if (fix && linter.fix) await run(program, [...linter.fix, ...batch], options);
    const { exitCode, timedOut, stdout, stderr } = await run(program, [...linter.check, ...batch], options);
    if (timedOut) return notRun(`It was ended after ${TIMEOUT_MS / 1000} seconds. Run it in a suite.`);
    if (exitCode === 0 && !(linter.silentWhenClean && stdout.trim())) continue;
    const output = printable(`${stdout}\n${stderr}`).replaceAll(join(root, '/'), '');
    const found = issuesIn(output, tool, new Set(files));
    if (found.length === 0) return notRun(`It failed without naming a file: ${clip(oneLine(output), 600)}`);
    for (const issue of found) issues.push(issue);
  }
  return { tool, role, outcome: issues.length > 0 ? 'failed' : 'passed', command, issues };
}

function commandOf(name: string, { program = name, check, wholeProject }: Linter): string {
  return [program, ...check, ...(wholeProject ? [] : ['<files>'])].join(' ');
}

/** With `./` before it, no file name can pass for an option. */
function batchesOf({ wholeProject }: Linter, files: readonly string[]): string[][] {
  if (wholeProject) return [[]];
  const batches: string[][] = [];
  let chars = Infinity;
  for (const file of files) {
    if (chars + file.length > MAX_ARGUMENT_CHARS) [batches[batches.length], chars] = [[], 0];
    batches.at(-1)?.push(`./${file}`);
    chars += file.length + 3;
  }
  return batches;
}

/**
 * Reads `file:line: message`, `--> file:line` below a message, GitHub annotations, and the names of files,
 * with or without messages below them.
 */
function issuesIn(output: string, source: string, files: ReadonlySet<string>): Issue[] {
  const own = (path = '') => [path.replaceAll('\\', '/').replace(/^\.\//, '')].find((each) => files.has(each));
  const issues: Issue[] = [];
  let listed: Issue | undefined;
  const lines = output.split('\n').map((line) => line.slice(0, 1000));
  for (const [at, text] of lines.entries()) {
    const [, path, line, message = ''] =
      /^::\w+ .*?file=(.+?),line=(\d+).*?::(.*)/.exec(text) ??
      /^\s*(?:--> )?(.*?):(\d+)(?::\d+)?:?\s*(.*)/.exec(text) ??
      [];
    const [, lineBelow, messageBelow] = /^\s+(\d+):\d+\s+(.*)/.exec(text) ?? [];
    const file = lineBelow ? listed?.file : own(path);
    if (file) {
      if (lineBelow && issues.at(-1) === listed) issues.pop();
      const words = messageBelow ?? (message || lines[at - 1] || '');
      issues.push({ source, file, line: Number(lineBelow ?? line), message: clip(oneLine(words), 300) });
      continue;
    }
    const named = own(text.replace(/^(\[warn\]|would reformat:?) /i, '').trim());
    if (named) {
      listed = { source, file: named, message: 'It is not formatted.' };
      issues.push(listed);
    }
  }
  return issues;
}
