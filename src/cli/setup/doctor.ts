import stringWidth from 'fast-string-width';
import { oneLine } from '../../base/text.ts';
import type { Check } from '../../setup/doctor/check.ts';
import { type Diagnosis, diagnose, type TeamProbe } from '../../setup/doctor/doctor.ts';
import { createRuntime } from '../../system/runtime.ts';
import { EXIT, type OutputOptions, printResult } from '../output.ts';
import { aligned, screenOf, wrap } from '../screen.ts';

const MIN_DETAIL_WIDTH = 30;

const TEAM: TeamProbe = {
  survey: async (local) => (await (await import('../../team/join.ts')).joinTeam(local)).team.survey(),
  hasRunner: async ({ paths }) => Boolean(await (await import('../../team/runner/lease-file.ts')).readLeaseFile(paths)),
};

export async function runDoctor(options: OutputOptions): Promise<void> {
  const diagnosis = await diagnose(createRuntime(), TEAM);
  printResult(diagnosis, options, describe);
  if (!diagnosis.ok) process.exitCode = EXIT.failed;
}

function describe({ checks, notes }: Diagnosis): string {
  const { colors, width } = screenOf(process.stdout);
  const { green, yellow, red, dim } = colors;
  const marks = {
    ok: { text: 'ok', paint: green },
    warn: { text: 'warn', paint: yellow },
    fail: { text: 'FAIL', paint: red },
    unused: { text: '-', paint: dim },
  };
  const margin = Math.max(...checks.map(({ name }) => stringWidth(`FAIL  ${name}  `)));
  const fitted = (text: string) => wrap(oneLine(text), Math.max(width - margin, MIN_DETAIL_WIDTH));
  const lines = aligned(
    checks.flatMap(({ name, status, detail, fix }) =>
      [...fitted(detail), ...(fix ? fitted(`Fix: ${fix}`) : [])].map((line, index) =>
        index === 0 ? [marks[status], name, line] : ['', '', line],
      ),
    ),
  );
  const paragraphs = [lines, ...notes.map((note) => wrap(`Note: ${oneLine(note)}`, width)), [verdict(checks)]];
  return paragraphs.map((paragraph) => paragraph.join('\n')).join('\n\n');
}

function verdict(checks: Check[]): string {
  const failed = checks.filter(({ status }) => status === 'fail').length;
  return failed === 0 ? 'No check failed.' : `${failed} of ${checks.length} checks failed.`;
}
