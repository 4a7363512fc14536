import { oneLine } from '../../base/text.ts';
import type { Check } from '../../setup/doctor/check.ts';
import { type Diagnosis, diagnose } from '../../setup/doctor/doctor.ts';
import { createRuntime } from '../../system/runtime.ts';
import { EXIT, type OutputOptions, printResult } from '../output.ts';
import { aligned, screenOf } from '../screen.ts';

export async function runDoctor(options: OutputOptions): Promise<void> {
  const diagnosis = await diagnose(createRuntime());
  printResult(diagnosis, options, describe);
  if (!diagnosis.ok) process.exitCode = EXIT.failed;
}

function describe({ checks, notes }: Diagnosis): string {
  const { green, yellow, red, dim } = screenOf(process.stdout).colors;
  const marks = {
    ok: { text: 'ok', paint: green },
    warn: { text: 'warn', paint: yellow },
    fail: { text: 'FAIL', paint: red },
    unused: { text: '-', paint: dim },
  };
  const lines = aligned(
    checks.flatMap(({ name, status, detail, fix }) => [
      [marks[status], name, detail],
      ...(fix ? [['', '', `Fix: ${fix}`]] : []),
    ]),
  );
  return [lines.join('\n'), ...notes.map((note) => `Note: ${oneLine(note)}`), verdict(checks)].join('\n\n');
}

function verdict(checks: Check[]): string {
  const failed = checks.filter(({ status }) => status === 'fail').length;
  return failed === 0 ? 'Ready to delegate.' : `${failed} of ${checks.length} checks failed.`;
}
