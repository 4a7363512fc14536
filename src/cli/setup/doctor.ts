import colors from 'picocolors';
import { oneLine } from '../../base/text.ts';
import type { Check } from '../../setup/doctor/check.ts';
import { type Diagnosis, diagnose } from '../../setup/doctor/doctor.ts';
import { createRuntime } from '../../system/runtime.ts';
import { EXIT, type OutputOptions, printResult } from '../output.ts';

export async function runDoctor(options: OutputOptions): Promise<void> {
  const diagnosis = await diagnose(createRuntime());
  printResult(diagnosis, options, describe);
  if (!diagnosis.ok) process.exitCode = EXIT.failed;
}

function describe({ checks, notes }: Diagnosis): string {
  const { green, yellow, red, dim } = colors.createColors(process.stdout.isTTY === true && colors.isColorSupported);
  const marks = { ok: green('ok  '), warn: yellow('warn'), fail: red('FAIL'), unused: dim('-   ') };
  const width = Math.max(...checks.map(({ name }) => name.length));
  const lines = checks.flatMap(({ name, status, detail, fix }) => [
    `${marks[status]}  ${oneLine(name).padEnd(width)}  ${oneLine(detail)}`,
    ...(fix ? [`${' '.repeat(width + 8)}Fix: ${oneLine(fix)}`] : []),
  ]);
  return [lines.join('\n'), ...notes.map((note) => `Note: ${oneLine(note)}`), verdict(checks)].join('\n\n');
}

function verdict(checks: Check[]): string {
  const failed = checks.filter(({ status }) => status === 'fail').length;
  return failed === 0 ? 'Ready to delegate.' : `${failed} of ${checks.length} checks failed.`;
}
