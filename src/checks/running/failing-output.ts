import { readFile } from 'node:fs/promises';
import { ifExists } from '../../base/files.ts';
import { printable, tail } from '../../base/text.ts';
import type { SpooledRunResult } from '../../system/spooled-run.ts';

const OUTPUT_CHARS = 4000;
const EXCERPT_CHARS = 1500;
/** TAP reports a failure where it happens, and does not repeat it at the end. */
const FAILURE = /^[ \t]*not ok \d(?!.*# TODO).*/m;

/** The end of both streams, since runners differ in which one carries the failure, after the first failed test. */
export async function failingOutput({ stdoutTail, stderrTail }: SpooledRunResult, logPath: string): Promise<string> {
  const errors = tail(stderrTail, Math.max(OUTPUT_CHARS / 2, OUTPUT_CHARS - stdoutTail.length));
  const end = printable(tail(stdoutTail, OUTPUT_CHARS - errors.length + 2) + errors).trim();
  const log = (await ifExists(readFile(logPath, 'utf8'))) ?? '';
  const first = FAILURE.exec(log);
  if (!first || end.includes(first[0].trim())) return end;
  const excerpt = printable(log.slice(first.index, first.index + EXCERPT_CHARS));
  return `${excerpt}\n${tail(end, OUTPUT_CHARS - EXCERPT_CHARS)}`;
}
